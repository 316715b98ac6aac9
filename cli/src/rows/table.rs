//! `--column`: CSV and TSV.

use std::io::{self, Read, Write};

use csv::ByteRecord;

use super::header::{self, Header, parser};
use super::{Rows, Style};
use crate::failure::Failure;
use crate::input::{Input, is_line_break, text};

pub(super) fn read(
    input: &mut Input<'_>,
    rows: &mut Rows<'_, '_>,
    name: &str,
) -> Result<(), Failure> {
    let (Header { delimiter, names, end }, column) = header::find(input, rows, name)?;
    let has_header = end > 0;
    if has_header {
        rows.check_is_new(names.iter().map(String::as_str))?;
        rows.pass(input.consume(end));
        for (name, _) in rows.added.iter().flatten() {
            write!(rows.held, "{}{name}", char::from(delimiter))?;
        }
    }
    // The header's own line break is still to come, as each row's will be after it.
    let feed = Feed { input, rows, fed: 0, added_break: false, ended: false, failure: None };
    let (mut reader, mut record) = (parser(delimiter).from_reader(feed), ByteRecord::new());
    let mut start = 0;
    loop {
        let has_record = reader.read_byte_record(&mut record).unwrap_or(false);
        let end = reader.position().byte();
        let feed = reader.get_mut();
        if let Some(failure) = feed.failure.take() {
            return Err(failure);
        }
        let breaks = feed.pass_line_breaks()?;
        if !has_record {
            return Ok(());
        }
        let line = feed.input.line();
        if feed.ended {
            return Err(Failure::Failed(format!("line {line} has a quote that is never closed")));
        }
        // The parser has taken one byte of the line break too.
        let len = (end - 1 - start) as usize - breaks;
        let is_first = start == 0;
        (start, feed.fed) = (end - 1, feed.fed - len);
        let (mut row, rows) = (feed.input.consume(len), &mut *feed.rows);
        if is_decoration(row, is_first) {
            rows.pass(row);
            continue;
        }
        let (cells, columns) = (record.len(), names.len());
        let has_more = record.iter().skip(columns).any(|cell| !cell.is_empty());
        if has_more || (!has_header && cells < columns) {
            rows.pass(row);
            let first = if has_header { "header" } else { "first row" };
            rows.fault(line, &format!(
                "the row has {cells} cells and the {first} {columns}; put quotes around a cell that has {:?} in it",
                char::from(delimiter)
            ))?;
            continue;
        }
        // So that added cells stand under their names.
        for _ in columns..cells {
            row = row.strip_suffix(b"\"\"").unwrap_or(row);
            row = row.strip_suffix(&[delimiter]).unwrap_or(row);
        }
        rows.pass(row);
        (cells..columns).for_each(|_| rows.pass(&[delimiter]));
        rows.value(
            line,
            &text::of(record.get(column).unwrap_or_default()),
            Style::Table { delimiter },
        )?;
    }
}

/// Whether the row is a rule or a count such as `(2 rows)`, as `psql` and `mysql` print them.
fn is_decoration(row: &[u8], is_first: bool) -> bool {
    let starts = row.starts_with(b"+--") || is_first && row.starts_with(b"---");
    let count = row.strip_prefix(b"(").and_then(|rest| rest.strip_suffix(b")")).map(text::of);
    let is_count =
        |(n, word): (&str, &str)| n.parse::<u64>().is_ok() && word.chars().all(char::is_alphabetic);
    starts && row.iter().all(|byte| b"-+".contains(byte))
        || count.is_some_and(|count| count.split_once(' ').is_some_and(is_count))
}

/// Gives the parser the input's bytes, and leaves them unread until their row has been handled.
struct Feed<'f, 'i, 'a, 'o> {
    input: &'f mut Input<'i>,
    rows: &'f mut Rows<'a, 'o>,
    /// How many of the unread bytes the parser has been given.
    fed: usize,
    /// The parser gets one more line break at the end, so only a row with an open quote sees `ended`.
    added_break: bool,
    ended: bool,
    failure: Option<Failure>,
}

impl Feed<'_, '_, '_, '_> {
    /// Passes the line break of the row before, and the blank lines that the parser has skipped.
    fn pass_line_breaks(&mut self) -> Result<usize, Failure> {
        let mut count = 0;
        while self.input.unread().first().is_some_and(is_line_break) {
            if count > 0 && !self.input.is_within_line_break() {
                self.rows.blank(self.input.line())?;
            }
            self.rows.pass(self.input.consume(1));
            (count, self.fed) = (count + 1, self.fed - 1);
        }
        self.rows.end_row().map(|()| count)
    }
}

impl Read for Feed<'_, '_, '_, '_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if self.fed == self.input.unread().len()
            && let Err(failure) = self.input.fill(self.rows.out)
        {
            self.failure = Some(failure);
            return Err(io::ErrorKind::Other.into());
        }
        let count = (&self.input.unread()[self.fed..]).read(bytes)?;
        self.fed += count;
        if count == 0 && !std::mem::replace(&mut self.added_break, true) {
            return (&b"\n"[..]).read(bytes);
        }
        self.ended = count == 0;
        Ok(count)
    }
}
