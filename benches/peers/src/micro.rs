//! Batches and text forms, each against its nearest rival in alternating runs.

use std::hint::black_box;
use std::time::Instant;

use ferroid::base32::Base32Ext;
use ferroid::id::SnowflakeTwitterId;
use nivis::{Clock, Format, Generator, Id, Layout};

use crate::mutex::EPOCH_MILLIS;
use crate::table::{self, duration, figure};
use crate::{field, median, unix_millis};

/// Nanoseconds a call, over `calls` calls.
#[inline(never)]
fn time(calls: usize, work: &mut impl FnMut(usize)) -> f64 {
    let began = Instant::now();
    (0..calls).for_each(work);
    began.elapsed().as_nanos() as f64 / calls as f64
}

fn compare(
    names: [&str; 2],
    calls: usize,
    mut ours: impl FnMut(usize),
    mut theirs: impl FnMut(usize),
) {
    let round = |_| {
        // A fresh tick for each round.
        let began = Instant::now();
        while began.elapsed().as_millis() < 1 {}
        (time(calls, &mut ours), time(calls, &mut theirs))
    };
    let rounds: Vec<_> = (0..101).map(round).collect();
    let of = |pick: fn(&(f64, f64)) -> f64| median(rounds.iter().map(pick));
    table::row([
        names[0],
        &duration(of(|r| r.0)),
        names[1],
        &duration(of(|r| r.1)),
        &figure(of(|r| r.0 / r.1)),
    ]);
}

/// So that both sides write whole cache lines.
#[repr(align(64))]
struct Aligned<T>([T; 1024]);

pub fn report() {
    table::header(
        "Batches and text forms",
        ["Ours", "Time", "Against", "Time", "Our time over theirs"],
    );
    for (name, clock) in
        [("`fill` of 1,024", Clock::precise()), ("`fill` of 1,024, cached", Clock::cached())]
    {
        let ids = field::wide_builder().clock(clock).build().unwrap();
        let (mut batch, mut plain) = (Aligned([Id::MIN; 1024]), Aligned([0_u64; 1024]));
        let integers = |call: usize| {
            let first = black_box(call as u64);
            (first..).zip(black_box(&mut plain.0[..])).for_each(|(value, slot)| *slot = value);
        };
        // Half a tick's IDs a run: `fill` could empty even this sequence, and would then wait.
        compare(
            [name, "1,024 consecutive integers"],
            2048,
            |_| ids.fill(black_box(&mut batch.0)).unwrap(),
            integers,
        );
        assert!(batch.0.is_sorted_by(|a, b| a < b));
        assert!(ids.layout().decode(batch.0[1023]).unwrap().unix_millis() as i64 <= unix_millis());
    }

    let mut ids = [Id::MIN; 1024];
    Generator::without_store(1).unwrap().fill(&mut ids).unwrap();
    let id = |call: usize| black_box(ids[call % 1024]);
    let texts = |format| ids.map(|id| id.encode(format).to_string());
    let (base32, base62) = (texts(Format::Base32), texts(Format::Base62));
    let snowid62 = ids.map(|id| snowid::base62::encode(id.as_u64()));
    compare(
        ["write decimal", "itoa"],
        100_000,
        |n| _ = black_box(id(n).encode(Format::Decimal).as_str()),
        |n| _ = black_box(itoa::Buffer::new().format(id(n).as_u64())),
    );
    let decimal = texts(Format::Decimal);
    // As in a URL's path: an ID with a slip in its middle.
    let wrong = decimal.clone().map(|text| format!("{}x{}", &text[..9], &text[10..]));
    for (name, texts) in [("read decimal", &decimal), ("refuse decimal", &wrong)] {
        compare(
            [name, "`u64`"],
            100_000,
            |n| _ = black_box(texts[n % 1024].parse::<Id>()),
            |n| _ = black_box(texts[n % 1024].parse::<u64>()),
        );
    }
    compare(
        ["the time of an ID", "ferroid"],
        100_000,
        |n| _ = black_box(Layout::DEFAULT.decode(id(n)).unwrap().unix_millis()),
        |n| _ = black_box(SnowflakeTwitterId::from_raw(id(n).as_u64()).timestamp() + EPOCH_MILLIS),
    );
    compare(
        ["write base32", "ferroid"],
        100_000,
        |n| _ = black_box(id(n).encode(Format::Base32).as_str()),
        |n| {
            black_box(SnowflakeTwitterId::from_raw(id(n).as_u64()).encode().as_str());
        },
    );
    compare(
        ["read base32", "ferroid"],
        100_000,
        |n| _ = black_box(Id::parse(&base32[n % 1024], Format::Base32).unwrap()),
        |n| {
            black_box(SnowflakeTwitterId::decode(&base32[n % 1024]).unwrap());
        },
    );
    compare(
        ["write base62", "snowid"],
        100_000,
        |n| _ = black_box(id(n).encode(Format::Base62).as_str()),
        |n| {
            black_box(snowid::base62::encode_into(
                id(n).as_u64(),
                &mut [0; snowid::base62::MAX_LEN],
            ));
        },
    );
    compare(
        ["read base62", "snowid"],
        100_000,
        |n| _ = black_box(Id::parse(&base62[n % 1024], Format::Base62).unwrap()),
        |n| {
            black_box(snowid::base62::decode(&snowid62[n % 1024]).unwrap());
        },
    );
}
