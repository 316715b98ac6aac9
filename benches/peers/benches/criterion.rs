//! Each crate's first example under criterion, with its defaults: `cargo bench --bench criterion`.

use std::time::SystemTime;

use criterion::{Criterion, criterion_group, criterion_main};
use ferroid::generator::BasicSnowflakeGenerator;
use ferroid::id::SnowflakeTwitterId;
use ferroid::time::{CachedClock, TWITTER_EPOCH};

fn first_examples(criterion: &mut Criterion) {
    let ids = nivis::Generator::open("local").unwrap();
    criterion.bench_function("nivis", |bencher| bencher.iter(|| ids.next_id().unwrap()));
    let time = ids.layout().decode(ids.next_id().unwrap()).unwrap().time();
    let lead = time.duration_since(SystemTime::now()).unwrap_or_default();
    println!("nivis's last ID was {} ms ahead of the clock.", lead.as_millis());
    drop(ids);

    let clock = CachedClock::<1>::with_epoch(TWITTER_EPOCH);
    let ids = BasicSnowflakeGenerator::<SnowflakeTwitterId, _>::new(1, clock);
    criterion.bench_function("ferroid", |bencher| {
        bencher.iter(|| ids.next_id(|_| std::thread::yield_now()));
    });

    let mut ids = snowflaked::Generator::new(0);
    criterion.bench_function("snowflaked", |bencher| bencher.iter(|| ids.generate::<u64>()));

    let mut ids = snowflake::SnowflakeIdGenerator::new(1, 1);
    criterion.bench_function("rs-snowflake", |bencher| bencher.iter(|| ids.real_time_generate()));

    let builder = snowflake_me::Snowflake::builder();
    let ids = builder.machine_id(&|| Ok(1)).data_center_id(&|| Ok(0)).finalize().unwrap();
    criterion.bench_function("snowflake_me", |bencher| bencher.iter(|| ids.next_id().unwrap()));
}

criterion_group!(benches, first_examples);
criterion_main!(benches);
