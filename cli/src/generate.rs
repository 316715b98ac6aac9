//! `nivis generate`.

use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use std::{process, thread};

use nivis::{ErrorKind, Generator, Id};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::args::Generate;
use crate::failure::Failure;
use crate::output::note;
use crate::{generator, store};

/// Linux writes this much to a pipe whole, so no kill and no other writer can split a line.
const PIPE_BUF: usize = 4096;

pub fn run(args: &Generate, out: &mut impl Write) -> Result<(), Failure> {
    let signal = Arc::new(AtomicUsize::new(0));
    for number in [SIGINT, SIGTERM] {
        signal_hook::flag::register_usize(number, signal.clone(), number as usize)
            .map_err(no_signals)?;
    }
    let built = Arc::new(OnceLock::new());
    close_on(signal, built.clone())?;
    let ids = generator::builder(&store::local_by_default(args.generator.config()?)?)?.build()?;
    built.get_or_init(|| ids.clone());
    if let Some(warning) = ids.status().store_error() {
        note(warning);
    }
    let printed = print(args, &ids, out);
    generator::note_unreleased(ids.close());
    printed
}

/// On a thread of its own, since the main one may be blocked on a claim or a full pipe.
fn close_on(signal: Arc<AtomicUsize>, built: Arc<OnceLock<Generator>>) -> Result<(), Failure> {
    let watch = move || {
        // Relaxed: the number is all that is shared.
        while signal.load(Ordering::Relaxed) == 0 {
            thread::sleep(Duration::from_millis(20));
        }
        if let Some(Err(error)) = built.get().map(Generator::close) {
            note(error);
        }
        // Ends the process as the signal would have.
        let _ =
            signal_hook::low_level::emulate_default_handler(signal.load(Ordering::Relaxed) as i32);
        process::exit(1);
    };
    thread::Builder::new().spawn(watch).map(drop).map_err(no_signals)
}

fn no_signals(error: std::io::Error) -> Failure {
    Failure::Failed(format!("cannot watch for signals: {error}"))
}

fn print(args: &Generate, ids: &Generator, out: &mut impl Write) -> Result<(), Failure> {
    let format = args.format.format;
    let count = args.count.unwrap_or(if args.rate.is_some() { u64::MAX } else { 1 });
    let mut batch = vec![Id::MIN; PIPE_BUF / (Id::MAX.encode(format).len() + 1)];
    let (started, mut made, mut text) = (Instant::now(), 0, Vec::with_capacity(PIPE_BUF));
    while made < count {
        let due = args.rate.map_or(count, |rate| wait_for(made, rate, started).min(count));
        let len = (due - made).min(batch.len() as u64);
        let batch = &mut batch[..len as usize];
        ids.fill(batch).map_err(|error| explain(&error, ids))?;
        text.clear();
        for id in batch {
            text.extend_from_slice(id.encode(format).as_bytes());
            text.push(b'\n');
        }
        out.write_all(&text)?;
        out.flush()?;
        made += len;
    }
    Ok(())
}

/// Sleeps until the ID after `made` is due, and says how many are due by then.
fn wait_for(made: u64, rate: f64, started: Instant) -> u64 {
    thread::sleep(Duration::from_secs_f64(made as f64 / rate).saturating_sub(started.elapsed()));
    ((started.elapsed().as_secs_f64() * rate) as u64).max(made).saturating_add(1)
}

fn explain(error: &nivis::Error, ids: &Generator) -> Failure {
    match (error.kind(), ids.status().store_error()) {
        // A signal came, and its thread is about to end the process.
        (ErrorKind::Closed, _) => loop {
            thread::park();
        },
        (ErrorKind::LeaseExpired, Some(cause)) => {
            // What follows the semicolon is advice for a program that goes on.
            let message = error.to_string();
            let what = message.split(';').next().unwrap_or_default();
            Failure::Failed(format!("the lease could not be kept: {cause} ({what})"))
        }
        _ => error.clone().into(),
    }
}
