//! Who competes, and with which settings.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use ferroid::generator::{AtomicSnowflakeGenerator, BasicSnowflakeGenerator, Poll};
use ferroid::id::{SnowflakeId, SnowflakeTwitterId};
use ferroid::time::CachedClock;
use nivis::{Builder, Clock, Generator, Layout, Store};
use uuid::Uuid;

use crate::contender::{Contender, per_thread, shared};
use crate::mutex::{CounterClock, EPOCH_MILLIS, Millis, MutexGenerator, SystemClock};

pub const WIDE: &str = "time:38,node:3,seq:22";

ferroid::define_snowflake_id!(WideId, u64, reserved: 1, timestamp: 38, machine_id: 3, sequence: 22);

pub fn wide_builder() -> Builder {
    Generator::builder(WIDE.parse().unwrap()).without_store().node(1)
}

pub fn default_builder() -> Builder {
    Generator::builder(Layout::DEFAULT).without_store().node(0)
}

fn time_at<const SHIFT: u32, const EPOCH: u64>(id: u128) -> Option<i64> {
    Some((id >> SHIFT) as i64 + EPOCH as i64)
}

const IN_WIDE: fn(u128) -> Option<i64> = time_at::<25, EPOCH_MILLIS>;
const IN_DEFAULT: fn(u128) -> Option<i64> = time_at::<22, EPOCH_MILLIS>;

/// Panics so that the table of faults can tell an error from a panic.
#[inline(always)]
fn or_error<T, E: std::fmt::Display>(result: Result<T, E>) -> T {
    result.unwrap_or_else(|error| panic!("returned an error: {error}"))
}

/// Threads share it by reference, as they would a `static`.
fn ours(name: &'static str, millis: fn(u128) -> Option<i64>, builder: Builder) -> Contender {
    shared(
        name,
        millis,
        move || or_error(builder.clone().build()),
        #[inline(always)]
        |ids| or_error(ids.next_id()).as_u64(),
    )
}

fn ours_local(name: &'static str, millis: fn(u128) -> Option<i64>, builder: Builder) -> Contender {
    let build = move || builder.clone().build().unwrap();
    per_thread(
        name,
        millis,
        build,
        Generator::local,
        #[inline(always)]
        |_, local| or_error(local.next_id()).as_u64(),
    )
}

/// With a lease from a directory.
pub fn leased(name: &'static str, folder: &std::path::Path) -> Contender {
    ours(name, IN_DEFAULT, Generator::builder(Layout::DEFAULT).store(Store::dir(folder)))
}

fn mutex<C: Millis + Send + 'static, const NODE_BITS: u32, const SEQ_BITS: u32>(
    name: &'static str,
    millis: fn(u128) -> Option<i64>,
    clock: fn() -> C,
) -> Contender {
    let build = move || MutexGenerator::<C, NODE_BITS, SEQ_BITS>::new(clock());
    shared(
        name,
        millis,
        build,
        #[inline(always)]
        |ids| ids.next_id(),
    )
}

fn ferroid_clock() -> CachedClock {
    CachedClock::with_epoch(Duration::from_millis(EPOCH_MILLIS))
}

/// ferroid leaves it to the caller what to do after a lost race or a full tick.
fn ferroid_atomic<I: SnowflakeId<Ty = u64> + Sync + 'static>(
    name: &'static str,
    millis: fn(u128) -> Option<i64>,
    pause: impl Fn(Duration) + Copy + Sync + 'static,
) -> Contender {
    shared(
        name,
        millis,
        || AtomicSnowflakeGenerator::<I, _>::new(1, ferroid_clock()),
        #[inline(always)]
        move |ids| ids.next_id(pause).to_raw(),
    )
}

/// Those that can be given a sequence too wide to fill, or have no cap. A loop borrows its generator.
pub fn wide(folder: &std::path::Path) -> Vec<Contender> {
    let cached = || wide_builder().clock(Clock::cached());
    let basic = |(): &()| BasicSnowflakeGenerator::<WideId, _>::new(1, ferroid_clock());
    let basic = per_thread(
        "ferroid single-thread",
        IN_WIDE,
        || (),
        basic,
        #[inline(always)]
        // Not `next_id`: the compiler inlines that only if a program has one call of it, and this has four.
        |(), ids| loop {
            if let Poll::Ready { id } = ids.poll_id() {
                break id.to_raw();
            }
        },
    );
    let snowflake_me = || {
        let builder = snowflake_me::Snowflake::builder()
            .start_time(EPOCH_MILLIS as i64)
            .bit_len_time(38)
            .bit_len_sequence(22);
        builder
            .bit_len_data_center_id(1)
            .bit_len_machine_id(2)
            .machine_id(&|| Ok(1))
            .data_center_id(&|| Ok(0))
            .finalize()
            .unwrap()
    };
    vec![
        ours("nivis shared", IN_WIDE, wide_builder()),
        ours(
            "nivis shared, leased",
            IN_WIDE,
            wide_builder().store(Store::dir(folder)).max_lead(Duration::ZERO),
        ),
        ours("nivis shared, cached", IN_WIDE, cached()),
        ours("nivis shared, os clock", IN_WIDE, wide_builder().clock(Clock::os())),
        ours("nivis sharded", IN_WIDE, wide_builder().sharded()),
        ours("nivis sharded, cached", IN_WIDE, cached().sharded()),
        ours_local("nivis local", IN_WIDE, wide_builder()),
        ours_local("nivis local, cached", IN_WIDE, cached()),
        mutex::<_, 3, 22>("mutex", IN_WIDE, || SystemClock),
        mutex::<_, 3, 22>("mutex on our clock", IN_WIDE, CounterClock::default),
        ferroid_atomic::<WideId>("ferroid atomic, spin", IN_WIDE, |_| std::hint::spin_loop()),
        ferroid_atomic::<WideId>("ferroid atomic, yield", IN_WIDE, |_| std::thread::yield_now()),
        Contender { shared: false, ..basic },
        shared(
            "snowflake_me",
            IN_WIDE,
            snowflake_me,
            #[inline(always)]
            |ids| or_error(ids.next_id()).as_u64(),
        ),
        shared("UUID v4", |_| None, || (), |()| Uuid::new_v4().as_u128()),
        uuid_v7(),
        shared(
            "bare fetch_add",
            |_| None,
            || AtomicU64::new(0),
            |count| count.fetch_add(1, Ordering::Relaxed),
        ),
    ]
}

/// The default layout, as a service would use it.
pub fn paced(folder: &std::path::Path) -> Vec<Contender> {
    // A fixed node and no lead, so that the last load measures them at the cap, like the others.
    let leased = Generator::builder(Layout::DEFAULT).store(Store::dir(folder));
    let node = |node| leased.clone().node(node).max_lead(Duration::ZERO);
    let cached = |number| node(number).clock(Clock::cached());
    vec![
        ours("nivis", IN_DEFAULT, node(1)),
        ours("nivis, sharded", IN_DEFAULT, node(2).sharded()),
        ours_local("nivis, local", IN_DEFAULT, node(3)),
        mutex::<_, 10, 12>("mutex", IN_DEFAULT, || SystemClock),
        uuid_v7(),
        ours("nivis cached", IN_DEFAULT, cached(4)),
        ferroid_atomic::<SnowflakeTwitterId>("ferroid, spin", IN_DEFAULT, |_| {
            std::hint::spin_loop()
        }),
        ferroid_atomic::<SnowflakeTwitterId>("ferroid, yield", IN_DEFAULT, |_| {
            std::thread::yield_now()
        }),
    ]
}

fn uuid_v7() -> Contender {
    shared("UUID v7", time_at::<80, 0>, || (), |()| Uuid::now_v7().as_u128())
}

/// nivis and the baseline in the default layout.
pub fn ours_capped() -> Vec<Contender> {
    vec![
        ours("nivis shared", IN_DEFAULT, default_builder()),
        ours("nivis sharded", IN_DEFAULT, default_builder().sharded()),
        ours("nivis node_count(16)", IN_DEFAULT, default_builder().node_count(16)),
        ours(
            "nivis node_count(16), cached",
            IN_DEFAULT,
            default_builder().node_count(16).clock(Clock::cached()),
        ),
        mutex::<_, 10, 12>("mutex", IN_DEFAULT, || SystemClock),
    ]
}

/// What a benchmark's author gets from each crate's first example, in the usual layout.
pub fn defaults(folder: &std::path::Path) -> Vec<Contender> {
    let leased = || Generator::builder(Layout::DEFAULT).store(Store::dir(folder));
    let lazy = || Mutex::new(snowflake::SnowflakeIdGenerator::new(1, 1));
    let ours = [
        ours("nivis", IN_DEFAULT, leased()),
        ours("nivis, cached", IN_DEFAULT, leased().clock(Clock::cached())),
        mutex::<_, 10, 12>("mutex", IN_DEFAULT, || SystemClock),
    ];
    let lazy = shared("rs-snowflake, lazy", time_at::<22, 0>, lazy, |ids| {
        ids.lock().unwrap().lazy_generate() as u64
    });
    ours.into_iter().chain(peers()).chain([lazy]).collect()
}

/// The Snowflake crates, each in its own default layout.
pub fn peers() -> Vec<Contender> {
    let snowflake_me = || {
        snowflake_me::Snowflake::builder()
            .machine_id(&|| Ok(1))
            .data_center_id(&|| Ok(0))
            .finalize()
            .unwrap()
    };
    let sonyflake = || sonyflake::Sonyflake::builder().machine_id(&|| Ok(1)).finalize().unwrap();
    let rs_snowflake = || Mutex::new(snowflake::SnowflakeIdGenerator::new(1, 1));
    vec![
        ferroid_atomic::<SnowflakeTwitterId>("ferroid", IN_DEFAULT, |_| std::thread::yield_now()),
        shared(
            "snowflake_me",
            time_at::<22, 1_640_995_200_000>,
            snowflake_me,
            #[inline(always)]
            |ids| or_error(ids.next_id()).as_u64(),
        ),
        shared(
            "snowid",
            time_at::<22, 1_704_067_200_000>,
            || snowid::SnowID::new(1).unwrap(),
            |ids| ids.generate(),
        ),
        shared(
            "snowflaked",
            time_at::<22, 0>,
            || snowflaked::sync::Generator::new(1),
            |ids| ids.generate::<u64>(),
        ),
        shared(
            "sonyflake",
            |id| Some((id >> 24) as i64 * 10 + 1_409_529_600_000),
            sonyflake,
            |ids| or_error(ids.next_id()).to_u64(),
        ),
        shared("rs-snowflake", time_at::<22, 0>, rs_snowflake, |ids| {
            ids.lock().unwrap().real_time_generate() as u64
        }),
    ]
}
