//! `nivis layout --sql` on each real engine, in a time zone other than UTC, against the library.

use std::process::Command;
use std::time::UNIX_EPOCH;

use crate::process::nivis;
use crate::*;

const ZONE: &str = "Asia/Kolkata";

/// In UTC, as all four engines can write and read it.
fn text(time: SystemTime) -> String {
    jiff::Timestamp::try_from(time).unwrap().strftime("%Y-%m-%d %H:%M:%S%.6f").to_string()
}

/// What an engine is asked about one layout.
struct Questions {
    sql: String,
    ids: Vec<i64>,
    /// None if the layout has no `nivis_first_id`.
    moments: Vec<String>,
}

impl Questions {
    fn ids(&self, each: impl Fn(i64) -> String) -> String {
        self.ids.iter().copied().map(each).collect()
    }

    fn moments(&self, each: impl Fn(&String) -> String) -> String {
        self.moments.iter().map(each).collect()
    }
}

/// `ask` prints each ID's time and node, and then each moment's first ID. The engine reads times
/// to `precision`, up to the year `last_year`.
fn agrees_with_the_library(
    dialect: &str,
    precision: Duration,
    last_year: u64,
    ask: impl Fn(&Questions) -> String,
) {
    let mut random = fastrand::Rng::with_seed(7);
    let end = UNIX_EPOCH + Duration::from_secs((last_year - 1970) * 365 * 86_400);
    for name in Layout::presets()
        .chain(["time:50,node:4,seq:9,tick:7us", "time:41,worker:3,seq:12,datacenter:7"])
    {
        let layout: Layout = name.parse().unwrap();
        let max = (1_u64 << layout.fields().map(|field| field.bits()).sum::<u32>()) - 1;
        let ids = (0..60)
            .map(|_| random.u64(..=max) >> random.u32(..8))
            .chain([0, max])
            .filter_map(Id::new);
        let decoded: Vec<_> = ids
            .map(|id| (id, layout.decode(id).unwrap()))
            .filter(|(_, parts)| parts.time() < end)
            .collect();
        let near = |time: SystemTime| {
            [time.max(UNIX_EPOCH + precision) - precision, time, time + precision]
        };
        let is_exact = |time: &SystemTime| {
            time.duration_since(UNIX_EPOCH)
                .unwrap()
                .as_micros()
                .is_multiple_of(precision.as_micros())
        };
        let moments =
            decoded.iter().flat_map(|(_, parts)| near(parts.time())).chain([UNIX_EPOCH, end]);
        let moments: Vec<_> = moments.filter(|time| name != "seata" && is_exact(time)).collect();

        let mut expected: Vec<_> = decoded
            .iter()
            .map(|(_, parts)| format!("{}|{}", text(parts.time()), parts.node()))
            .collect();
        expected.push("|".into());
        expected.extend(moments.iter().map(|&moment| {
            let range = layout.range(moment..layout.ends_at().max(moment)).unwrap();
            if range.is_empty() { (max + 1).min(Id::MAX.as_u64()) } else { range.start().as_u64() }
                .to_string()
        }));
        let answers = ask(&Questions {
            sql: servers::run(&mut nivis(&format!("layout {name} --sql {dialect}"))),
            ids: decoded.iter().map(|(id, _)| id.as_i64()).chain([-1]).collect(),
            moments: moments.into_iter().map(text).collect(),
        });
        let answers = answers.replace('\t', "|").replace("NULL", "").replace("\\N", "");
        assert_eq!(answers.lines().collect::<Vec<_>>(), expected, "{name}");
    }
}

const MICRO: Duration = Duration::from_micros(1);

#[test]
fn postgres() {
    let server = Server::postgres(&[&format!("timezone={ZONE}")], None);
    agrees_with_the_library("postgres", MICRO, 9999, |asked| {
        let time = "AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS.US'";
        let ids =
            asked.ids(|id| format!("SELECT to_char(nivis_time({id}) {time}), nivis_node({id});"));
        let moments = asked.moments(|moment| format!("SELECT nivis_first_id('{moment}Z');"));
        // Before version 15, psql prints only the last result of each command.
        let queries = ids.split_terminator(';').chain(moments.split_terminator(';'));
        servers::run(server.psql_command(&asked.sql).args(queries.flat_map(|it| ["-c", it])))
    });
}

#[test]
fn mysql() {
    let server = Server::mysql(&["--default-time-zone=+05:30"], None);
    agrees_with_the_library("mysql", MICRO, 9999, |asked| {
        let ids = asked.ids(|id| format!("SELECT nivis_time({id}), nivis_node({id});"));
        let moments = asked.moments(|moment| format!("SELECT nivis_first_id('{moment}');"));
        server.mysql_cli(&format!("{}{ids}{moments}", asked.sql))
    });
    server.mysql_cli(&servers::run(&mut nivis("layout default --sql mariadb")));
    // Not EXPLAIN, for which MySQL calls no stored function, and so shows a scan.
    let reads = server.mysql_cli(
        "CREATE TABLE orders (id BIGINT PRIMARY KEY, item TEXT);
         INSERT INTO orders WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 900) SELECT i << 47, '' FROM n;
         FLUSH STATUS;
         SELECT count(item) FROM orders WHERE id >= nivis_first_id('2026-03-01') AND id < nivis_first_id('2026-04-01');
         SHOW SESSION STATUS LIKE 'Handler_read_next'",
    );
    assert_eq!(reads.split_whitespace().collect::<Vec<_>>(), ["80", "Handler_read_next", "80"]);
}

#[test]
fn sqlite() {
    agrees_with_the_library("sqlite", 1000 * MICRO, 9999, |asked| {
        let code: String = asked
            .sql
            .lines()
            .filter(|line| !line.starts_with("--"))
            .flat_map(|line| [line, " "])
            .collect();
        let query = |name: &str| code.split(';').find(|query| query.contains(name)).unwrap();
        let ids = asked.ids(|id| {
            format!("SELECT ({}), ({});", query("nivis_time"), query("nivis_node"))
                .replace(":id", &format!("({id})"))
        });
        let moments = asked.moments(|moment| {
            query("nivis_first_id").replace(":moment", &format!("'{moment}'")) + ";"
        });
        servers::run(Command::new("sqlite3").env("TZ", ZONE).args([
            ":memory:",
            &ids,
            &format!(" {moments}"),
        ]))
    });
}

/// chDB is ClickHouse's engine as a Python module, from its makers.
#[test]
fn clickhouse() {
    let script = "import sys, chdb.session\n\
        session = chdb.session.Session()\n\
        for query in filter(str.strip, sys.argv[1].split(';')): print(session.query(query, 'TSV') or '', end='')";
    agrees_with_the_library("clickhouse", MICRO, 2299, |asked| {
        let ids = format!(
            "SELECT nivis_time(v), nivis_node(v) FROM (SELECT arrayJoin(CAST({:?} AS Array(Int64))) AS v);",
            asked.ids
        );
        let moments = asked
            .moments(|moment| format!("toTimeZone(toDateTime64('{moment}', 6, 'UTC'), '{ZONE}'),"));
        let moments = asked.moments.split_last().map_or(String::new(), |(last, _)| {
            let all_but_last = moments.rsplit_once("toTimeZone").unwrap().0.trim_end_matches(',');
            format!("SELECT nivis_first_id(v) FROM (SELECT arrayJoin([{all_but_last}]) AS v); SELECT nivis_first_id('{last}')")
        });
        let mut python = Command::new("/usr/bin/python3");
        python
            .env("TZ", ZONE)
            .env("PYTHONPATH", concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/tools/chdb"));
        servers::run(python.args(["-c", script, &format!("{}{ids}{moments}", asked.sql)]))
    });
}
