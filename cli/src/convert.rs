//! What `conceal`, `reveal` and `backfill` share: one result for each value.

use std::io::Write;

use crate::args::InputFlags;
use crate::failure::Failure;
use crate::input::{Input, text};
use crate::output::{Out, buffered, counted, note};
use crate::rows::{self, Command};

/// Runs `one` on each value of the input. `name` is what `--append` calls the result.
///
/// A blank value gets a blank result, and the first bad one ends the run. So row n of the output
/// always belongs to row n of the input.
pub fn each(
    flags: &InputFlags,
    mut input: Input<'_>,
    name: &'static str,
    out: &mut impl Write,
    one: impl FnMut(&str) -> Result<String, String>,
) -> Result<(), Failure> {
    let mut out = buffered(out);
    let mut command = Converter { name, line_numbers: flags.line_numbers, blanks: 0, one };
    rows::read(flags, &mut input, &mut command, &mut out)?;
    out.flush()?;
    if let blanks @ 1.. = command.blanks {
        note(format_args!("gave a blank result to {} without a value", counted(blanks, "row")));
    }
    Ok(())
}

struct Converter<F> {
    name: &'static str,
    line_numbers: bool,
    blanks: u64,
    one: F,
}

impl<F: FnMut(&str) -> Result<String, String>> Converter<F> {
    fn result(&mut self, line: u64, value: &str) -> Result<Option<String>, Failure> {
        let value = text::unwrapped(value);
        let result = (!text::is_blank(value)).then(|| (self.one)(value));
        self.blanks += u64::from(result.is_none());
        result.transpose().map_err(|fault| on_line(line, &fault))
    }
}

impl<F: FnMut(&str) -> Result<String, String>> Command for Converter<F> {
    fn print(&mut self, out: &mut Out<'_>, line: u64, value: &str) -> Result<(), Failure> {
        let result = self.result(line, value)?.unwrap_or_default();
        // In one write, so that the buffer never ends inside a row.
        let row = if self.line_numbers { format!("{line}\t{result}\n") } else { result + "\n" };
        Ok(out.write_all(row.as_bytes())?)
    }

    fn added(&self) -> Vec<(&'static str, bool)> {
        vec![(self.name, false)]
    }

    fn append(
        &mut self,
        _: &mut Out<'_>,
        line: u64,
        value: &str,
        cells: &mut String,
    ) -> Result<(), Failure> {
        if let Some(result) = self.result(line, value)? {
            cells.extend([&result, "\t"]);
        }
        Ok(())
    }

    fn fault(&mut self, _: &mut Out<'_>, line: u64, message: &str) -> Result<(), Failure> {
        Err(on_line(line, message))
    }
}

fn on_line(line: u64, fault: &str) -> Failure {
    Failure::Failed(format!("line {line}: {fault}"))
}
