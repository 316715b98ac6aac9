//! `--column`: CSV and TSV.

use std::io::{self, Read, Write};

use csv::{ByteRecord, ReaderBuilder};

use super::{Rows, Style, listed};
use crate::failure::Failure;
use crate::input::{Input, is_line_break, text};
use crate::output::quoted;

const DELIMITERS: [u8; 4] = [b'|', b'\t', b';', b','];
/// The header must end within this many bytes.
const HEADER_WITHIN: usize = 1 << 18;

struct Header {
    delimiter: u8,
    names: Vec<String>,
    /// Where in the input it ends, without its line break.
    end: usize,
}

pub(super) fn read(
    input: &mut Input<'_>,
    rows: &mut Rows<'_, '_>,
    name: &str,
) -> Result<(), Failure> {
    let (Header { delimiter, names, end }, column) = find_header(input, rows, name)?;
    rows.pass(input.consume(end))?;
    for (name, _) in rows.added.iter().flatten() {
        write!(rows.out, "{}{name}", char::from(delimiter))?;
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
        (start, feed.fed) = (end - 1, feed.fed - len);
        let (mut row, rows) = (feed.input.consume(len), &mut *feed.rows);
        if record.iter().skip(names.len()).any(|cell| !cell.is_empty()) {
            rows.pass(row)?;
            let (cells, columns) = (record.len(), names.len());
            rows.fault(line, &format!(
                "the row has {cells} cells and the header {columns}; put quotes around a cell that has {:?} in it",
                char::from(delimiter)
            ))?;
            continue;
        }
        // So that added cells stand under their names.
        (names.len()..record.len())
            .for_each(|_| row = row.strip_suffix(&[delimiter]).unwrap_or(row));
        rows.pass(row)?;
        (record.len()..names.len()).try_for_each(|_| rows.pass(&[delimiter]))?;
        rows.value(
            line,
            &text::of(record.get(column).unwrap_or_default()),
            Style::Table { delimiter },
        )?;
    }
}

fn parser(delimiter: u8) -> ReaderBuilder {
    let mut parser = ReaderBuilder::new();
    parser.delimiter(delimiter).has_headers(false).flexible(true);
    parser
}

/// The header is the first row that has the name as a cell, with any of the delimiters.
fn find_header(
    input: &mut Input<'_>,
    rows: &mut Rows<'_, '_>,
    name: &str,
) -> Result<(Header, usize), Failure> {
    let wanted = text::plain(name).trim().to_lowercase();
    let is_wanted = |name: &String| name.to_lowercase() == wanted;
    if wanted.is_empty() {
        return Err(Failure::Usage("--column is empty; give the name that the header has".into()));
    }
    let header = loop {
        let is_last_try = input.unread().len() >= HEADER_WITHIN || !input.fill(rows.out)?;
        let rows_by = |delimiter| rows_of(input.unread(), delimiter, input.is_at_end());
        let named = DELIMITERS
            .map(|delimiter| rows_by(delimiter).find(|row| row.names.iter().any(is_wanted)));
        let by_place = |row: &Header| (usize::MAX - row.end, row.names.len());
        if let Some(header) = named.into_iter().flatten().max_by_key(by_place) {
            break header;
        }
        if input.unread().contains(&0) {
            let message = "the input has NUL bytes, as UTF-16 without a byte-order mark does; save it as CSV in UTF-8";
            return Err(Failure::Failed(message.into()));
        }
        if is_last_try {
            // Most likely the header is the first row with the most names.
            let all = DELIMITERS.into_iter().flat_map(|delimiter| rows_by(delimiter).take(20));
            let filled = |row: &Header| row.names.iter().filter(|name| !name.is_empty()).count();
            let names = all.max_by_key(|row| (filled(row), by_place(row))).map(|row| row.names);
            let (name, names) = (quoted(name), listed(names.unwrap_or_default()));
            let hint = if names.contains('\u{fffd}') { "; save the file as UTF-8" } else { "" };
            return Err(Failure::Failed(format!(
                "no column is named {name}; the columns are {names}{hint}"
            )));
        }
    };
    let mut columns = (0..header.names.len()).filter(|&column| is_wanted(&header.names[column]));
    match (columns.next(), columns.next()) {
        (Some(column), None) => Ok((header, column)),
        _ => Err(Failure::Failed(format!(
            "more than one column is named {}; rename one of them. The columns are {}",
            quoted(name),
            listed(&header.names)
        ))),
    }
}

/// The complete rows at the start of the input.
fn rows_of(bytes: &[u8], delimiter: u8, is_all: bool) -> impl Iterator<Item = Header> {
    // A row that goes on into the added byte is not complete, even if a line break is its last.
    let mut reader =
        parser(delimiter).from_reader(bytes.chain(if is_all { &b""[..] } else { b"?" }));
    std::iter::from_fn(move || {
        let mut record = ByteRecord::new();
        reader.read_byte_record(&mut record).ok().filter(|&has_record| has_record)?;
        let read = bytes.get(..reader.position().byte() as usize)?;
        let has_break = read.last().is_some_and(is_line_break);
        let name = |cell| text::unwrapped(&text::plain(&text::of(cell))).into_owned();
        let is_text = !record.as_slice().contains(&0);
        is_text.then(|| Header {
            delimiter,
            names: record.iter().map(name).collect(),
            end: read.len() - usize::from(has_break),
        })
    })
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
            self.rows.pass(self.input.consume(1))?;
            (count, self.fed) = (count + 1, self.fed - 1);
        }
        Ok(count)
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
