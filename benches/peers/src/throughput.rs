//! IDs per second. Each round runs every contender once, so that noise falls on all alike, and
//! a ratio is the median of the rounds' own ratios.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use crate::contender::Contender;
use crate::table::{self, figure};
use crate::{chart, cores, duplicates, field, median, together, unix_millis};

/// A contender's name and a number of threads.
type Entry = (&'static str, usize);

/// Millions of IDs a second, in each round.
pub struct Rates(HashMap<Entry, Vec<f64>>);

impl Rates {
    pub fn median(&self, entry: Entry) -> Option<f64> {
        self.0.get(&entry).map(|rounds| median(rounds.iter().copied()))
    }

    /// Prints `ours` over the best of `theirs`.
    pub fn compare(&self, ours: Entry, theirs: &[Entry]) {
        let best = theirs
            .iter()
            .max_by(|&&a, &&b| self.median(a).partial_cmp(&self.median(b)).unwrap())
            .unwrap();
        let ratio =
            median(self.0[&ours].iter().zip(&self.0[best]).map(|(ours, theirs)| ours / theirs));
        let shown = |(name, threads): Entry| format!("{name} ({threads})");
        table::row([shown(ours), shown(*best), format!("{}x", figure(ratio))]);
    }
}

fn thread_counts() -> Vec<usize> {
    let mut counts = vec![1, 2, 8, cores(), 2 * cores(), 4 * cores()];
    counts.sort_unstable();
    counts.dedup();
    counts
}

pub fn measure(
    title: &str,
    field: &[Contender],
    counts: &[usize],
    rounds: usize,
    span: Duration,
) -> Rates {
    let (mut rates, mut ahead) = (Rates(HashMap::new()), HashMap::new());
    for _ in 0..rounds {
        for (&threads, contender) in counts
            .iter()
            .flat_map(|threads| field.iter().map(move |contender| (threads, contender)))
        {
            if threads > 1 && !contender.shared {
                continue;
            }
            let instance = (contender.build)();
            let laps = together(threads, || instance.race(span));
            let lead = laps
                .iter()
                .filter_map(|lap| Some((contender.millis)(lap.last)? - unix_millis()))
                .max();
            ahead
                .entry(contender.name)
                .and_modify(|most: &mut Option<i64>| *most = lead.max(*most))
                .or_insert(lead);
            let time = laps.iter().map(|lap| lap.ended).max().unwrap()
                - laps.iter().map(|lap| lap.began).min().unwrap();
            let rate =
                laps.iter().map(|lap| lap.count).sum::<u64>() as f64 / time.as_secs_f64() / 1e6;
            rates.0.entry((contender.name, threads)).or_default().push(rate);
        }
    }
    let columns = counts
        .iter()
        .map(|&threads| format!("{threads} thread{}", if threads == 1 { "" } else { "s" }));
    table::header(
        title,
        ["Million IDs/s".to_owned()]
            .into_iter()
            .chain(columns)
            .chain(["Duplicates".into(), "Ahead".into()]),
    );
    for contender in field {
        let cells = counts
            .iter()
            .map(|&threads| rates.median((contender.name, threads)).map_or(String::new(), figure));
        let repeats: usize = counts
            .iter()
            .filter(|&&threads| threads == 1 || contender.shared)
            .map(|&threads| repeats(contender, threads))
            .sum();
        let lead =
            ahead[contender.name].map_or(String::new(), |millis| format!("{} ms", millis.max(0)));
        table::row(
            [contender.name.to_owned()].into_iter().chain(cells).chain([repeats.to_string(), lead]),
        );
    }
    rates
}

/// The same calls again, untimed, keeping up to four million IDs.
pub fn repeats(contender: &Contender, threads: usize) -> usize {
    let instance = (contender.build)();
    let record = || {
        let (mut ids, began) = (Vec::with_capacity(4_000_000 / threads), Instant::now());
        instance.draw(&mut |id| {
            ids.push(id);
            ids.len() < ids.capacity()
                && (ids.len() % 1024 != 0 || began.elapsed() < Duration::from_millis(200))
        });
        ids
    };
    duplicates(together(threads, record).concat())
}

pub fn wide() {
    let folder = tempfile::tempdir().unwrap();
    let field = field::wide(folder.path());
    let title = format!("A sequence too wide to fill: `{}`", field::WIDE);
    let rates = measure(&title, &field, &thread_counts(), 21, Duration::from_millis(40));
    let bar = |it: &Contender| (it.name, [1, cores()].map(|n| rates.median((it.name, n))));
    chart::write_bars("throughput", &field.iter().map(bar).collect::<Vec<_>>(), [1, cores()]);

    let ferroid = |threads| [("ferroid atomic, spin", threads), ("ferroid atomic, yield", threads)];
    table::header("Ratios", ["Ours (threads)", "Against", "Ratio"]);
    [1, 2, 8].into_iter().for_each(|n| rates.compare(("nivis shared", n), &[("mutex", n)]));
    [1, 2, 8].into_iter().for_each(|n| rates.compare(("nivis shared, cached", n), &ferroid(n)));
    rates.compare(("nivis sharded", 2), &[("mutex", 2)]);
    for n in [1, 2] {
        rates.compare(("nivis sharded, cached", n), &[("ferroid atomic, yield", n)]);
    }
    rates.compare(("nivis sharded", 2), &[("nivis sharded", 1)]);
    rates.compare(("nivis local, cached", 1), &[("ferroid single-thread", 1)]);
    rates.compare(("nivis shared, leased", 1), &[("nivis shared", 1)]);
}

/// The modes and their nearest peers, on every power of two up to the number of cores.
pub fn scaling() {
    let folder = tempfile::tempdir().unwrap();
    let mut field = field::wide(folder.path());
    let left_out = ["leased", "os clock", "our clock", "single-thread", "snowflake_me", "v4"];
    field.retain(|contender| left_out.iter().all(|word| !contender.name.contains(word)));
    let counts: Vec<_> = (0..=cores().ilog2()).map(|power| 1 << power).collect();
    // One node's wide sequence holds 4,194 million IDs a second, which many cores can fill.
    measure("Scaling, on `time:38,node:3,seq:22`", &field, &counts, 11, Duration::from_millis(40));
}

/// Ours, which sleep when a tick is full, against the mutex, which spins.
pub fn at_the_cap() {
    let at_the_cap = ["nivis shared", "nivis sharded", "mutex"];
    let mut field = field::ours_capped();
    field.retain(|contender| at_the_cap.contains(&contender.name));
    let rates = measure("At the cap", &field, &[8], 15, Duration::from_millis(300));
    table::header("Ratios", ["Ours (threads)", "Against", "Ratio"]);
    rates.compare(("nivis shared", 8), &[("mutex", 8)]);
    rates.compare(("nivis sharded", 8), &[("mutex", 8)]);
}

pub fn capped() {
    let field: Vec<_> = field::ours_capped().into_iter().chain(field::peers()).collect();
    let rates = measure(
        "Each crate's default layout, no lead",
        &field,
        &thread_counts(),
        3,
        Duration::from_millis(600),
    );
    // Not snowid, whose timestamps leave the clock behind.
    let truthful = ["ferroid", "snowflake_me", "snowflaked", "sonyflake", "rs-snowflake"]
        .map(|name| (name, 1));
    table::header("Ratios", ["Ours (threads)", "Against", "Ratio"]);
    rates.compare(("nivis node_count(16)", 1), &truthful);
    rates.compare(("nivis node_count(16), cached", 1), &truthful);
}
