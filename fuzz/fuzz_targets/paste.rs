//! Pasted text in any encoding: no panic, and an ID on a line of its own is always found.
#![no_main]
#![allow(
    dead_code,
    unused_imports,
    reason = "the modules are here without the rest of the command"
)]

include!("command.rs");

#[path = "../../cli/src/paste/mod.rs"]
mod paste;

use std::time::Duration;

use nivis::{Format, Id, Layout};
use paste::{Finding, Lookalikes, Scanner};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let now = Layout::DEFAULT.epoch() + Duration::from_secs(31_000_000);
    let id = Layout::DEFAULT.compose(now, 7, 1).unwrap();
    for format in [Format::Decimal, Format::Padded, Format::Base32, Format::Hex] {
        let lookalikes = (format != Format::Padded).then(|| Lookalikes::new(&Layout::DEFAULT, now));
        let (mut scanner, mut input) = (Scanner::new(format, lookalikes), input::Input::new(bytes));
        while let Some((_, line)) = input.next_piece(&mut std::io::sink()).unwrap() {
            for finding in scanner.scan(&line) {
                if let Finding::Rounded(_, low, high) = finding {
                    assert!(Id::MIN <= low && low <= high);
                }
            }
        }
        assert_eq!(scanner.scan(&id.encode(format)), [Finding::Id(id)]);
    }
});
