//! Typed dates, zones and patterns: no panic, and what is read writes back.
#![no_main]
#![allow(
    dead_code,
    unused_imports,
    reason = "the modules are here without the rest of the command"
)]

include!("command.rs");

use jiff::Timestamp;
use when::{TimeFlags, ZoneFlag};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut parts = text.split('|');
    let text = parts.next().unwrap_or_default();
    let Ok(tz) = when::zone(parts.next().unwrap_or("UTC")) else { return };
    let time_format = parts.map(str::to_owned).collect();
    let mut flags = TimeFlags { zone: ZoneFlag { tz }, time_format, dst: None };
    if let Ok(time) = when::parse(text, &flags, Some(Timestamp::UNIX_EPOCH)) {
        let written = Timestamp::try_from(time).unwrap().to_string();
        flags.time_format.clear();
        assert_eq!(when::parse(&written, &flags, None), Ok(time));
    }
});
