//! The input, a little at a time and with its line numbers, in constant memory.

mod lines;
pub mod text;

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::failure::Failure;
use crate::progress;

/// How much is read at once: what a Linux pipe holds.
const BLOCK: usize = 1 << 16;
/// The most that is held of one row, line or JSON value.
const LONGEST_UNREAD: usize = 8 << 20;

pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub struct Input<'a> {
    source: Box<dyn Read + 'a>,
    /// What is unread is at `start..end`.
    bytes: Vec<u8>,
    start: usize,
    end: usize,
    at_end: bool,
    line: u64,
    after_cr: bool,
    has_nul: bool,
}

impl<'a> Input<'a> {
    /// A byte-order mark of UTF-16 makes it UTF-8. All other bytes stay as they are, so that cells
    /// in any encoding pass through unchanged.
    pub fn new(source: impl Read + 'a) -> Self {
        let source = Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).build(source));
        Self {
            source,
            bytes: Vec::new(),
            start: 0,
            end: 0,
            at_end: false,
            line: 1,
            after_cr: false,
            has_nul: false,
        }
    }

    /// The file, or else standard input.
    pub fn open(path: Option<&Path>) -> Result<Self, Failure> {
        let size =
            |path| fs::metadata(path).ok().filter(fs::Metadata::is_file).map(|file| file.len());
        let Some(path) = named_file(path) else {
            return Ok(Self::new(progress::watch(io::stdin(), size(Path::new("/dev/stdin")))));
        };
        Ok(Self::new(progress::watch(open_file(path)?, size(path))))
    }

    pub fn unread(&self) -> &[u8] {
        &self.bytes[self.start..self.end]
    }

    /// The number of the line that the unread bytes start in, from 1.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// Whether the source has nothing beyond the unread bytes.
    pub fn is_at_end(&self) -> bool {
        self.at_end
    }

    /// Fails if any byte so far was NUL. Call it when the input makes no sense, to name that cause.
    pub fn check_is_text(&self) -> Result<(), Failure> {
        let message = "the input is not a text file: it has NUL bytes. Unpack a compressed file, and save \
                       a workbook, or UTF-16 without a byte-order mark, as CSV in UTF-8";
        if self.has_nul { Err(Failure::Failed(message.into())) } else { Ok(()) }
    }

    /// Whether the unread bytes start with the second half of a CRLF.
    pub fn is_within_line_break(&self) -> bool {
        self.after_cr && self.unread().first() == Some(&b'\n')
    }

    /// Reads more, and says whether there was any. It flushes `out` first, since it may wait.
    pub fn fill(&mut self, out: &mut impl Write) -> Result<bool, Failure> {
        if self.at_end {
            return Ok(false);
        }
        if self.unread().len() > LONGEST_UNREAD {
            self.consume(self.unread().iter().take_while(|byte| is_line_break(byte)).count());
            return Err(Failure::Failed(format!(
                "line {} starts a row or value that is longer than {} MiB; look for a quote that is not closed",
                self.line,
                LONGEST_UNREAD >> 20
            )));
        }
        out.flush()?;
        self.bytes.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        self.bytes.resize(self.bytes.len().max(self.end + BLOCK), 0);
        let count = self.source.read(&mut self.bytes[self.end..self.end + BLOCK]);
        let count =
            count.map_err(|error| Failure::Failed(format!("cannot read the input: {error}")))?;
        self.has_nul |= self.bytes[self.end..self.end + count].contains(&0);
        (self.end, self.at_end) = (self.end + count, count == 0);
        Ok(count > 0)
    }

    /// The first unread byte; `None` at the end.
    pub fn peek(&mut self, out: &mut impl Write) -> Result<Option<u8>, Failure> {
        if self.unread().is_empty() {
            self.fill(out)?;
        }
        Ok(self.unread().first().copied())
    }

    /// Takes the first `len` unread bytes.
    pub fn consume(&mut self, len: usize) -> &[u8] {
        let taken = &self.bytes[self.start..self.start + len];
        for &byte in taken {
            self.line += u64::from(byte == b'\r' || (byte == b'\n' && !self.after_cr));
            self.after_cr = byte == b'\r';
        }
        self.start += len;
        taken
    }
}

/// `None` for standard input.
pub fn named_file(flag: Option<&Path>) -> Option<&Path> {
    flag.filter(|path| path.as_os_str() != "-")
}

pub fn open_file(path: &Path) -> Result<File, Failure> {
    File::open(path)
        .map_err(|error| Failure::Failed(format!("cannot read {}: {error}", path.display())))
}

pub fn is_line_break(byte: &u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

/// The text of a secret, and where it came from: its file, or else the variable.
///
/// It never comes from a flag, which other users can see. No message names the file either: a
/// secret given in its place would be repeated.
pub fn secret(
    what: &str,
    file: Option<&Path>,
    variable: &str,
) -> Result<Option<(String, String)>, Failure> {
    /// Far more than any key or token.
    const LONGEST: u64 = 4096;
    let Some(path) = file else {
        let text = |value: OsString| (value.to_string_lossy().into_owned(), variable.to_owned());
        return Ok(std::env::var_os(variable).map(text));
    };
    let source = format!("the {what} file");
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| Input::new(file).source.take(LONGEST + 1).read_to_end(&mut bytes))
        .map_err(|error| Failure::Failed(format!("cannot read {source}: {error}")))?;
    if bytes.len() as u64 > LONGEST {
        return Err(Failure::Usage(format!("{source} is longer than {LONGEST} bytes")));
    }
    Ok(Some((text::plain(&text::of(&bytes)), source)))
}
