//! `nivis decode`.

mod checks;
mod place;
mod report;
mod row;

use std::io::Write;
use std::time::SystemTime;

use nivis::Id;
use place::Place;
use report::Report;

use crate::args::Decode;
use crate::failure::Failure;
use crate::input::{Input, text};
use crate::output::{Out, buffered, note, quoted};
use crate::paste::{Finding, Lookalikes, Scanner};
use crate::rows::{self, Command, about_argument};

struct Decoder<'a> {
    args: &'a Decode,
    scanner: Scanner,
    report: Report<'a>,
    printer: row::Printer<'a>,
}

pub fn run(args: &Decode, out: &mut impl Write) -> Result<(), Failure> {
    let lookalikes =
        (!args.all_numbers).then(|| Lookalikes::new(&args.layout.get(), SystemTime::now()));
    let is_named = args.input.column.is_some() || args.input.field.is_some();
    let counters_end = lookalikes.as_ref().filter(|_| is_named).map_or(0, Lookalikes::counters_end);
    let scanner = Scanner::new(args.format.format, lookalikes);
    let (report, printer) = (Report::new(args, counters_end), row::Printer::new(args));
    let (mut decoder, out) = (Decoder { args, scanner, report, printer }, &mut buffered(out));
    for (number, argument) in (1..).zip(&args.ids) {
        let findings = decoder
            .findings_in(argument)
            .unwrap_or_else(|error| vec![Finding::Damaged(about_argument(argument, error))]);
        decoder.show(out, Place::Argument(number), findings)?;
    }
    if args.ids.is_empty() {
        let mut input = Input::open(args.input.file.as_deref())?;
        if is_named {
            rows::read(&args.input, &mut input, &mut decoder, out)?;
        } else {
            decoder.search(&mut input, out)?;
        }
    }
    out.flush()?;
    decoder.report.finish()
}

impl Decoder<'_> {
    fn show(&mut self, out: &mut Out<'_>, at: Place, found: Vec<Finding>) -> Result<(), Failure> {
        let (Place::Argument(line) | Place::Line(line)) = at;
        let Self { report, printer, .. } = self;
        Ok(report.add(out, at, found, |out, id, it| out.write_all(printer.row(line, id, it)))?)
    }

    fn search(&mut self, input: &mut Input<'_>, out: &mut Out<'_>) -> Result<(), Failure> {
        while let Some((line, piece)) = input.next_piece(out)? {
            if piece.contains(|c: char| !c.is_whitespace() && !matches!(c, '\0' | '\u{feff}')) {
                let found = self.scanner.scan(&piece);
                self.show(out, Place::Line(line), found)?;
            }
        }
        // In UTF-16, each digit would have counted as a number.
        if self.report.decoded == 0 || self.args.all_numbers {
            input.check_is_text()?;
        }
        if let columns @ [_, _, ..] = self.scanner.columns_with_ids() {
            out.flush()?;
            let names: Vec<_> = columns.iter().map(|name| quoted(name.trim_matches('"'))).collect();
            note(format_args!(
                "read numbers from several columns ({}), and some may not be IDs; choose one with --column NAME",
                names.join(", ")
            ));
        }
        Ok(())
    }

    /// An argument, a cell or a field is meant as an ID, however small or like a date it is.
    fn findings_in(&self, value: &str) -> Result<Vec<Finding>, nivis::Error> {
        Id::parse(text::unwrapped(value), self.args.format.format)
            .map(|id| vec![Finding::Id(id)])
            .or_else(|error| {
                let found = self.scanner.scan_value(value);
                if found.iter().all(|finding| matches!(finding, Finding::Lookalike(_))) {
                    Err(error)
                } else {
                    Ok(found)
                }
            })
    }

    fn findings_in_row(&self, value: &str) -> Vec<Finding> {
        self.findings_in(value).unwrap_or_else(|error| {
            match text::is_blank(text::unwrapped(value)) {
                true => Vec::new(),
                false => vec![Finding::Damaged(error.to_string())],
            }
        })
    }
}

impl Command for Decoder<'_> {
    fn print(&mut self, out: &mut Out<'_>, line: u64, value: &str) -> Result<(), Failure> {
        self.show(out, Place::Line(line), self.findings_in_row(value))
    }

    fn added(&self) -> Vec<(&'static str, bool)> {
        row::added(&self.args.layout.get())
    }

    fn append(
        &mut self,
        out: &mut Out<'_>,
        line: u64,
        value: &str,
        cells: &mut String,
    ) -> Result<(), Failure> {
        let findings = self.findings_in_row(value);
        if findings.iter().filter(|finding| matches!(finding, Finding::Id(_))).count() > 1 {
            return self.fault(out, line, "there are several IDs here, and --append needs one");
        }
        let zone = &self.args.zone.tz;
        Ok(self.report.add(out, Place::Line(line), findings, |_, _, parts| {
            row::push_cells(cells, parts, zone);
            Ok(())
        })?)
    }

    fn fault(&mut self, out: &mut Out<'_>, line: u64, message: &str) -> Result<(), Failure> {
        self.show(out, Place::Line(line), vec![Finding::Damaged(message.to_owned())])
    }
}
