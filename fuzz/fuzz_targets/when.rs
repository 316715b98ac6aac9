//! Typed dates and zones: no panic, and what is read writes back.
#![no_main]

#[path = "../../src/bin/nivis/when.rs"]
mod when;

use jiff::Timestamp;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (text, zone) = text.split_once('|').unwrap_or((text, "UTC"));
    let Ok(zone) = when::zone(zone) else { return };
    if let Ok(time) = when::parse(text, &zone, Some(Timestamp::UNIX_EPOCH)) {
        let written = Timestamp::try_from(time).unwrap().to_string();
        assert_eq!(when::parse(&written, &zone, None), Ok(time));
    }
});
