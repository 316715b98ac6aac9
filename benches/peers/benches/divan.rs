//! Each crate's first example under divan, with its defaults: `cargo bench --bench divan`.
//!
//! divan makes so few IDs that its median is mostly of calls below a node's cap.

use divan::Bencher;
use ferroid::generator::BasicSnowflakeGenerator;
use ferroid::id::SnowflakeTwitterId;
use ferroid::time::{CachedClock, TWITTER_EPOCH};

fn main() {
    divan::main();
}

#[divan::bench]
fn nivis(bencher: Bencher) {
    let ids = nivis::Generator::open("local").unwrap();
    bencher.bench(|| ids.next_id().unwrap());
}

#[divan::bench]
fn ferroid(bencher: Bencher) {
    let clock = CachedClock::<1>::with_epoch(TWITTER_EPOCH);
    let ids = BasicSnowflakeGenerator::<SnowflakeTwitterId, _>::new(1, clock);
    bencher.bench_local(|| ids.next_id(|_| std::thread::yield_now()));
}

#[divan::bench]
fn snowflaked(bencher: Bencher) {
    let mut ids = snowflaked::Generator::new(0);
    bencher.bench_local(|| ids.generate::<u64>());
}

#[divan::bench]
fn rs_snowflake(bencher: Bencher) {
    let mut ids = snowflake::SnowflakeIdGenerator::new(1, 1);
    bencher.bench_local(|| ids.real_time_generate());
}

#[divan::bench]
fn snowflake_me(bencher: Bencher) {
    let builder = snowflake_me::Snowflake::builder();
    let ids = builder.machine_id(&|| Ok(1)).data_center_id(&|| Ok(0)).finalize().unwrap();
    bencher.bench(|| ids.next_id().unwrap());
}
