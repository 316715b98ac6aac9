//! What each generator does under ordinary faults. Each trial is a process of its own, whose
//! wall clock libfaketime steps.

use std::fs::{self, File};
use std::io::Write;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, thread};

use servers::FakeClock;

use crate::contender::{Contender, Instance};
use crate::{duplicates, field, table, unix_millis};

const FAULTS: [(&str, &str); 5] = [
    ("back", "Clock back 2 s"),
    ("forward", "Clock forward 1 h"),
    ("restart", "Restart, clock 2 s behind"),
    ("fork", "Fork"),
    ("rebuild", "A generator per ID"),
];

/// Works in the current folder.
fn contenders() -> Vec<Contender> {
    let storeless = Contender { name: "nivis, no store", ..field::ours_capped().swap_remove(0) };
    [field::leased("nivis, with a store", &env::current_dir().unwrap().join("store")), storeless]
        .into_iter()
        .chain(field::peers())
        .collect()
}

pub fn report() {
    table::header("Faults", ["Generator"].into_iter().chain(FAULTS.map(|(_, title)| title)));
    for name in contenders().iter().map(|contender| contender.name) {
        let cells = thread::scope(|scope| {
            FAULTS
                .map(|(fault, _)| scope.spawn(move || trial(fault, name)))
                .map(|t| t.join().unwrap())
        });
        table::row([name.to_owned()].into_iter().chain(cells));
    }
}

/// The trial's processes write IDs to `ids` and what else they find to `notes`.
fn trial(fault: &str, name: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    for secs in if fault == "restart" { &[0, -2][..] } else { &[0] } {
        let (clock, mut command) =
            (FakeClock::ahead_by(*secs), Command::new(env::current_exe().unwrap()));
        clock
            .apply(&mut command)
            .current_dir(&folder)
            .args(["--fault", fault, name])
            .status()
            .unwrap();
    }
    let read = |file| fs::read_to_string(folder.path().join(file)).unwrap_or_default();
    let (ids, notes) = (read("ids"), read("notes"));
    // After a restart, whether two IDs of one timestamp are equal depends only on luck.
    let went_back =
        fault == "restart" && !ids.lines().is_sorted_by_key(|id| id.parse::<u64>().ok());
    let repeats = (went_back || duplicates(ids.lines().collect()) > 0).then_some("**repeats IDs**");
    let findings: Vec<_> = repeats.into_iter().chain(notes.lines()).collect();
    assert!(!ids.is_empty(), "{name} made no ID under {fault}");
    if findings.is_empty() { "fine".to_owned() } else { findings.join("; ") }
}

fn append(file: &str, text: &str) {
    File::options()
        .create(true)
        .append(true)
        .open(file)
        .unwrap()
        .write_all(text.as_bytes())
        .unwrap();
}

fn note(finding: &str) {
    append("notes", &format!("{finding}\n"));
}

/// Draws 20 IDs about every millisecond for `span`; notes a stall, and returns the last.
fn draw(instance: &dyn Instance, span: Duration) -> u128 {
    let (began, mut previous, mut ids) = (Instant::now(), Instant::now(), Vec::new());
    instance.draw(&mut |id| {
        if previous.elapsed() > Duration::from_secs(1) {
            note(&format!("stalls {:.0} s", previous.elapsed().as_secs_f64()));
        }
        ids.push(id);
        if ids.len() % 20 == 0 {
            thread::sleep(Duration::from_micros(500));
        }
        previous = Instant::now();
        began.elapsed() < span
    });
    append("ids", &ids.iter().map(|id| format!("{id}\n")).collect::<String>());
    ids[ids.len() - 1]
}

pub fn suffer(fault: &str, name: &str) {
    std::panic::set_hook(Box::new(|panic| {
        note(if panic.to_string().contains("returned an error") { "error" } else { "panic" })
    }));
    let contender = contenders().into_iter().find(|contender| contender.name == name).unwrap();
    let (build, secs) = (&contender.build, Duration::from_secs_f64);
    let stepped = |by: i64, before: f64, after: f64| {
        let instance = build();
        draw(&*instance, secs(before));
        FakeClock::set_own(by);
        let off = ((contender.millis)(draw(&*instance, secs(after))).unwrap() - unix_millis())
            as f64
            / 1e3;
        if off.abs() > 0.5 {
            note(&format!(
                "stays {:.0} s {}",
                off.abs(),
                if off > 0.0 { "ahead" } else { "behind" }
            ));
        }
    };
    match fault {
        // Four times the step, and a little more.
        "back" => stepped(-2, 2.2, 8.5),
        "forward" => stepped(3600, 0.1, 1.0),
        "restart" => _ = draw(&*build(), secs(2.2)),
        "rebuild" => (0..2000).for_each(|_| _ = draw(&*build(), Duration::ZERO)),
        _ => forked(&*build()),
    }
}

fn forked(instance: &dyn Instance) {
    draw(instance, Duration::from_millis(10));
    // SAFETY: the child only draws IDs and exits. What that does to a generator is the trial.
    let child = unsafe { libc::fork() };
    // SAFETY: it only sets a timer, which ends a child that hangs.
    unsafe { libc::alarm(if child == 0 { 4 } else { 0 }) };
    draw(instance, Duration::from_secs(1));
    let mut status = 0;
    // SAFETY: `status` is a valid place to write to.
    if child != 0
        && unsafe { libc::waitpid(child, &raw mut status, 0) } == child
        && libc::WIFSIGNALED(status)
    {
        note("the child hangs");
    }
}
