//! The functions of `nivis layout --sql postgres`, in use on a table.

mod faults;
mod install;
mod mending;
mod next_id;
mod serial;

use std::time::UNIX_EPOCH;

pub use mending::{VERSION_1, VERSION_2};
pub use next_id::script;

use crate::process::nivis;
use crate::*;

fn install(postgres: &Server, layout: &str) -> Layout {
    postgres.psql(&servers::run(&mut nivis(&format!("layout {layout} --sql postgres"))));
    layout.parse().unwrap()
}

/// The first block of SQL under this heading of the manual.
fn sql_of_the_manual(heading: &str) -> &'static str {
    let page = include_str!("../../../../docs/postgres-ids.md");
    let (_, block) = page.split_once(heading).unwrap().1.split_once("```sql").unwrap();
    block.split_once("```").unwrap().0
}

fn micros(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap().as_micros() as u64
}

#[test]
fn a_range_query_uses_the_primary_key_and_reaches_2099() {
    let postgres = Server::postgres(&[], None);
    install(&postgres, "default");
    postgres.psql(
        "CREATE TABLE orders (id bigint PRIMARY KEY, item text);
         INSERT INTO orders SELECT nivis_first_id('2026-01-01Z'::timestamptz + n * interval '1 min') FROM generate_series(1, 100000) n;
         ANALYZE orders",
    );
    let between = |from, to| {
        format!("FROM orders WHERE id >= nivis_first_id({from}) AND id < nivis_first_id({to})")
    };
    for query in
        [between("'2026-02-01Z'", "'2026-02-02Z'"), between("now() - interval '1 day'", "now()")]
    {
        let plan = postgres.psql(&format!("EXPLAIN SELECT item {query}"));
        assert!(plan.contains("orders_pkey") && plan.contains("Index Cond"), "{plan}");
    }
    assert_eq!(
        postgres.psql(&format!("SELECT count(*) {}", between("'2026-02-01Z'", "'2026-02-02Z'"))),
        "1440"
    );
    assert_eq!(
        postgres.psql(&format!("SELECT count(*) {}", between("'-infinity'", "'2099-01-01Z'"))),
        "100000"
    );
}

#[test]
fn the_first_id_is_exact_to_the_microsecond_and_at_infinity() {
    let postgres = Server::postgres(&[], None);
    install(&postgres, "default");
    let moments =
        "'-infinity', '2026-01-01 00:00:00.000003Z', '2026-01-01 00:00:00.001Z', 'infinity'";
    assert_eq!(
        postgres.psql(&format!("SELECT nivis_first_id(unnest(ARRAY[{moments}]::timestamptz[]))")),
        format!("0\n4194304\n4194304\n{}", i64::MAX)
    );
}

#[test]
fn a_table_shared_with_an_older_java_service_decodes_right_for_both() {
    let postgres = Server::postgres(&[], None);
    let layout = install(&postgres, "twitter,epoch:1543766400000");
    // The older service is datacenter 0, and packs its IDs as Twitter's generator does.
    let millis = micros(SystemTime::now()) / 1000;
    postgres.psql(&format!(
        "CREATE TABLE orders (id bigint PRIMARY KEY);
         INSERT INTO orders SELECT (({millis} + ms - 1543766400000) << 22) | (0 << 17) | (worker << 12) | sequence
         FROM generate_series(0, 99) ms, generate_series(0, 31) worker, generate_series(0, 9) sequence"
    ));
    let (clock, _) = nivis::Clock::manual(UNIX_EPOCH + Duration::from_millis(millis));
    let ids = Generator::builder(layout)
        .store(Store::open(&postgres.postgres_url()).unwrap())
        .nodes(32..64)
        .clock(clock)
        .build()
        .unwrap();
    let ours: Vec<_> = (0..5000).map(|_| ids.next_id().unwrap().as_u64()).collect();
    postgres.psql(&format!("INSERT INTO orders SELECT unnest(ARRAY{ours:?})"));

    let rows = postgres.psql("SELECT id, (extract(epoch FROM nivis_time(id)) * 1000)::bigint, (id >> 17) & 31, (id >> 12) & 31 FROM orders");
    let mut per_datacenter = [0; 2];
    for row in rows
        .lines()
        .map(|row| row.split('|').map(|cell| cell.parse().unwrap()).collect::<Vec<u64>>())
    {
        let parts = layout.decode(Id::try_from(row[0]).unwrap()).unwrap();
        assert_eq!(
            [parts.unix_millis(), parts.datacenter().unwrap(), parts.worker().unwrap()],
            row[1..]
        );
        assert!((millis..millis + 100).contains(&row[1]));
        per_datacenter[row[2] as usize] += 1;
    }
    assert_eq!(per_datacenter, [32_000, 5000]);
}
