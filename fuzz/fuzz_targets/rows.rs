//! `--column` and `--field`: no panic, the same rows however the input is cut into reads, and
//! `--append` with nothing to add prints JSON and logs unchanged.
#![no_main]
#![allow(dead_code, reason = "the modules are here without the rest of the command")]

include!("command.rs");

#[path = "../../cli/src/rows/mod.rs"]
mod rows;

use std::io::{Read, Write};

use failure::Failure;
use output::Out;

#[derive(Default)]
struct Values(Vec<(u64, String)>);

impl rows::Command for Values {
    fn print(&mut self, _: &mut Out<'_>, line: u64, value: &str) -> Result<(), Failure> {
        self.0.push((line, value.to_owned()));
        Ok(())
    }

    fn added(&self) -> Vec<(&'static str, bool)> {
        Vec::new()
    }

    fn append(
        &mut self,
        out: &mut Out<'_>,
        line: u64,
        value: &str,
        _: &mut String,
    ) -> Result<(), Failure> {
        self.print(out, line, value)
    }

    fn fault(&mut self, _: &mut Out<'_>, _: u64, message: &str) -> Result<(), Failure> {
        Err(Failure::Failed(message.to_owned()))
    }
}

/// Each value, with its line.
type Found = Vec<(u64, String)>;

/// The values and the output, unless it fails.
fn read(source: impl Read, is_table: bool, append: bool) -> Option<(Found, Vec<u8>)> {
    let [column, field] = [is_table, !is_table].map(|is_used| is_used.then(|| "id".to_owned()));
    let flags = args::InputFlags { file: None, column, field, append, line_numbers: false };
    let (mut values, mut printed) = (Values::default(), Vec::new());
    let mut out = output::buffered(&mut printed);
    rows::read(&flags, &mut input::Input::new(source), &mut values, &mut out).ok()?;
    out.flush().unwrap();
    drop(out);
    Some((values.0, printed))
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (bytes, (first, second)) = (text.as_bytes(), text.as_bytes().split_at(text.len() / 2));
    for (is_table, append) in [(true, false), (true, true), (false, false), (false, true)] {
        let whole = read(bytes, is_table, append);
        if let (Some(whole), Some(in_halves)) =
            (&whole, read(first.chain(second), is_table, append))
        {
            assert_eq!(*whole, in_halves);
        }
        if let Some((_, printed)) = whole.filter(|_| append && !is_table) {
            assert_eq!(printed, bytes);
        }
    }
});
