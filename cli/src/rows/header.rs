//! Finding a table's delimiter, its header and the chosen column.

use std::io::Read;

use csv::{ByteRecord, ReaderBuilder};

use super::{Rows, listed};
use crate::failure::Failure;
use crate::input::{Input, is_line_break, text};
use crate::output::quoted;

const DELIMITERS: [u8; 4] = [b'|', b'\t', b';', b','];
/// The header must end within this many bytes.
const HEADER_WITHIN: usize = 1 << 18;

pub(super) struct Header {
    pub delimiter: u8,
    pub names: Vec<String>,
    /// Where in the input it ends, without its line break. 0 if there is none, and `names` is the first row.
    pub end: usize,
}

pub(super) fn parser(delimiter: u8) -> ReaderBuilder {
    let mut parser = ReaderBuilder::new();
    parser.delimiter(delimiter).has_headers(false).flexible(true);
    parser
}

/// The header is the first row that has the name as a cell, with any of the delimiters.
/// If there is none, the name may be the column's number.
pub(super) fn find(
    input: &mut Input<'_>,
    rows: &mut Rows<'_, '_>,
    name: &str,
) -> Result<(Header, usize), Failure> {
    let wanted = text::plain(name).trim().to_lowercase();
    let is_wanted = |name: &String| name.to_lowercase() == wanted;
    if wanted.is_empty() {
        return Err(Failure::Usage("--column is empty; give the name that the header has".into()));
    }
    let number = wanted.parse::<usize>().ok();
    // A number may well be a cell of data, and IDs and times have many digits.
    let has_data =
        |row: &Header| row.names.iter().any(|cell| cell.matches(char::is_numeric).count() > 5);
    let header = loop {
        let is_last_try = input.unread().len() >= HEADER_WITHIN || !input.fill(rows.out)?;
        let rows_by = |delimiter| rows_of(input.unread(), delimiter, input.is_at_end());
        let named = DELIMITERS.map(|delimiter| {
            let mut above_data =
                rows_by(delimiter).take_while(|row| number.is_none() || !has_data(row));
            above_data.find(|row| row.names.iter().any(is_wanted))
        });
        let by_place = |row: &Header| (usize::MAX - row.end, row.names.len());
        if let Some(header) = named.into_iter().flatten().max_by_key(by_place) {
            break header;
        }
        input.check_is_text()?;
        if is_last_try {
            if let (Some(number), Some(first)) = (number, first_row(input))
                && (1..=first.names.len()).contains(&number)
            {
                return Ok((Header { end: 0, ..first }, number - 1));
            }
            // Most likely the header is the first row with the most names.
            let all = DELIMITERS.into_iter().flat_map(|delimiter| rows_by(delimiter).take(20));
            let filled = |row: &Header| row.names.iter().filter(|name| !name.is_empty()).count();
            let names = all.max_by_key(|row| (filled(row), by_place(row))).map(|row| row.names);
            let (name, names) = (quoted(name), listed(names.unwrap_or_default()));
            let hint = match names.as_str() {
                "none" if input.is_at_end() => ", since the input is empty",
                _ if names.contains('\u{fffd}') => "; save the file as UTF-8",
                _ => ". Without a header, give the column's number, from 1",
            };
            let limit = " in the first 256 KiB, where the header must end";
            let limit = if input.is_at_end() { "" } else { limit };
            return Err(Failure::Failed(format!(
                "no column is named {name}{limit}; the columns are {names}{hint}"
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

/// The first row, by the delimiter that it has most often outside quotes. A comma loses a tie,
/// since it may be a decimal mark.
fn first_row(input: &Input<'_>) -> Option<Header> {
    let first_by = |delimiter| rows_of(input.unread(), delimiter, input.is_at_end()).next();
    let row = &input.unread()[..first_by(b',')?.end];
    let unquoted = row.split(|&byte| byte == b'"').step_by(2).flatten();
    let count = |delimiter: &u8| unquoted.clone().filter(|&byte| byte == delimiter).count();
    first_by(
        DELIMITERS.into_iter().rev().filter(|it| count(it) > 0).max_by_key(count).unwrap_or(b','),
    )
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
        let name = |cell| text::unwrapped(&text::plain(&text::of(cell))).to_owned();
        let is_text = !record.as_slice().contains(&0);
        is_text.then(|| Header {
            delimiter,
            names: record.iter().map(name).collect(),
            end: read.len() - usize::from(has_break),
        })
    })
}
