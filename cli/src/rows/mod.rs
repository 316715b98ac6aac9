//! The exact ways to read: a value a line, a column of a table, or a field of JSON and logs.
//!
//! A reader finds the values, and gives them to a [`Command`] through [`Rows`].

mod fields;
mod header;
mod json;
mod table;

use std::io::Write;
use std::path::Path;

use crate::args::InputFlags;
use crate::failure::Failure;
use crate::input::Input;
use crate::output::{Out, quoted};

/// What a command does with each value. A value may be blank.
pub trait Command {
    /// Prints the result.
    fn print(&mut self, out: &mut Out<'_>, line: u64, value: &str) -> Result<(), Failure>;

    /// The cells that `--append` adds: each one's name, and whether it is a number in JSON.
    fn added(&self) -> Vec<(&'static str, bool)>;

    /// Writes those cells with a tab after each, or nothing if there is no result. They need no quotes.
    fn append(
        &mut self,
        out: &mut Out<'_>,
        line: u64,
        value: &str,
        cells: &mut String,
    ) -> Result<(), Failure>;

    /// A row cannot be read. Unless this fails, reading goes on with the next one.
    fn fault(&mut self, out: &mut Out<'_>, line: u64, message: &str) -> Result<(), Failure>;
}

/// How cells are added to a row.
#[derive(Clone, Copy)]
enum Style {
    Table { delimiter: u8 },
    Json,
    Log,
}

struct Rows<'a, 'o> {
    out: &'a mut Out<'o>,
    command: &'a mut dyn Command,
    /// With `--append`: the name of each added cell, and whether it is a number.
    added: Option<Vec<(String, bool)>>,
    cells: String,
    /// What `--append` has of a row. Only whole rows are printed, so no failure leaves half of one.
    held: Vec<u8>,
}

pub fn read(
    flags: &InputFlags,
    input: &mut Input<'_>,
    command: &mut dyn Command,
    out: &mut Out<'_>,
) -> Result<(), Failure> {
    let added = flags.append.then(|| {
        let field = flags.field.as_deref().and_then(json::last_key);
        // Letters and digits only, so that it is not a formula and needs no quotes.
        let stem = flags.column.as_deref().or(field).unwrap_or_default().trim();
        let stem = stem.replace(|c: char| !c.is_alphanumeric(), "_");
        command
            .added()
            .into_iter()
            .map(|(name, number)| (format!("{stem}_{name}"), number))
            .collect()
    });
    let mut rows = Rows { out, command, added, cells: String::new(), held: Vec::new() };
    match (&flags.column, &flags.field) {
        (Some(name), _) => table::read(input, &mut rows, name)?,
        (_, Some(name)) => fields::read(input, &mut rows, name)?,
        _ => {
            while let Some((line, value)) = input.next_line(rows.out)? {
                let not_text = || input.check_is_text().err().filter(|_| line == 1);
                rows.command
                    .print(rows.out, line, &value)
                    .map_err(|it| not_text().unwrap_or(it))?;
            }
        }
    }
    rows.end_row()
}

impl Rows<'_, '_> {
    /// Bytes of the input, which `--append` prints unchanged.
    fn pass(&mut self, bytes: &[u8]) {
        if self.added.is_some() {
            self.held.extend_from_slice(bytes);
        }
    }

    fn end_row(&mut self) -> Result<(), Failure> {
        Ok(self.out.write_all(self.held.drain(..).as_slice())?)
    }

    /// Fails if `--append` would add one of these names: its value would hide the one that is there.
    fn check_is_new<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> Result<(), Failure> {
        let Some(added) = &self.added else { return Ok(()) };
        let is_added = |name: &&str| added.iter().any(|it| it.0.eq_ignore_ascii_case(name));
        let Some(name) = names.into_iter().find(is_added).map(quoted) else { return Ok(()) };
        Err(Failure::Failed(format!(
            "--append would add {name}, which is already there; rename it"
        )))
    }

    /// A row's value. With `--append`, its cells go after what has been passed.
    fn value(&mut self, line: u64, value: &str, style: Style) -> Result<(), Failure> {
        let Some(added) = &self.added else { return self.command.print(self.out, line, value) };
        self.cells.clear();
        self.command.append(self.out, line, value, &mut self.cells)?;
        let mut cells = self.cells.split_terminator('\t');
        for (name, is_number) in added {
            match (style, cells.next()) {
                (Style::Table { delimiter }, cell) => {
                    self.held.extend([delimiter].iter().chain(cell.unwrap_or_default().as_bytes()));
                }
                (Style::Json, Some(it)) if *is_number => write!(self.held, r#","{name}":{it}"#)?,
                (Style::Json, Some(cell)) => write!(self.held, r#","{name}":"{cell}""#)?,
                (Style::Json, None) => write!(self.held, r#","{name}":null"#)?,
                (Style::Log, Some(cell)) => write!(self.held, " {name}={cell}")?,
                (Style::Log, None) => {}
            }
        }
        Ok(())
    }

    /// A row that has no place for the value. With `--append` it stays as it is.
    fn blank(&mut self, line: u64) -> Result<(), Failure> {
        if self.added.is_some() { Ok(()) } else { self.command.print(self.out, line, "") }
    }

    fn fault(&mut self, line: u64, message: &str) -> Result<(), Failure> {
        self.command.fault(self.out, line, message)
    }
}

/// How many of the input's names a message lists.
const MOST_LISTED: usize = 50;

fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut names = names.into_iter().map(|name| quoted(name.as_ref()));
    let list = names.by_ref().take(MOST_LISTED).collect::<Vec<_>>().join(", ");
    match names.next() {
        Some(_) => list + " and more",
        None if list.is_empty() => "none".into(),
        None => list,
    }
}

/// The error for an argument that cannot be read, with a hint if it looks like a file's name.
pub fn about_argument(argument: &str, error: impl std::fmt::Display) -> String {
    let path = Path::new(argument);
    let has_extension = path
        .extension()
        .is_some_and(|end| end.as_encoded_bytes().iter().all(u8::is_ascii_alphabetic));
    let hint = if has_extension || path.is_file() {
        "; to read a file, give its name after --file"
    } else {
        ""
    };
    format!("{error}{hint}")
}
