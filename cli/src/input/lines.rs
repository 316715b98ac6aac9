//! Lines with any ending, and of any length.

use std::io::Write;

use super::{Input, is_line_break, text};
use crate::failure::Failure;

/// A longer line is searched for IDs in pieces.
const LONGEST_PIECE: usize = 1 << 20;
/// A cut leaves at least this much after it, so that no piece looks like a number on its own.
const SHORTEST_PIECE: usize = 256;

impl Input<'_> {
    /// The next line's number and text.
    pub fn next_line(&mut self, out: &mut impl Write) -> Result<Option<(u64, String)>, Failure> {
        self.next_up_to(usize::MAX, out)
    }

    /// The same, but a long line comes in several pieces, which are cut between values.
    pub fn next_piece(&mut self, out: &mut impl Write) -> Result<Option<(u64, String)>, Failure> {
        self.next_up_to(LONGEST_PIECE, out)
    }

    /// How many bytes are left of this line, without its ending; or some count above `limit`.
    pub fn rest_of_line(&mut self, limit: usize, out: &mut impl Write) -> Result<usize, Failure> {
        let mut searched = 0;
        loop {
            if let Some(more) = self.unread()[searched..].iter().position(is_line_break) {
                return Ok(searched + more);
            }
            searched = self.unread().len();
            if searched > limit || !self.fill(out)? {
                return Ok(searched);
            }
        }
    }

    fn next_up_to(
        &mut self,
        limit: usize,
        out: &mut impl Write,
    ) -> Result<Option<(u64, String)>, Failure> {
        while self.peek(out)? == Some(0) || self.is_within_line_break() {
            self.consume(1);
        }
        if self.unread().is_empty() {
            return Ok(None);
        }
        let (line, mut len) = (self.line, self.rest_of_line(limit, out)?);
        let mut ending = usize::from(len < self.unread().len());
        if len > limit {
            let too_long =
                || Failure::Failed(format!("line {line} has a value that is longer than 1 MiB"));
            (len, ending) = (cut(&self.unread()[..limit]).ok_or_else(too_long)?, 0);
        }
        Ok(Some((line, text::of(&self.consume(len + ending)[..len]).into_owned())))
    }
}

/// Where a piece should end: if possible neither inside a number nor between it and its name.
fn cut(bytes: &[u8]) -> Option<usize> {
    let is_in_number = |at: usize| {
        let digits = bytes[..at].iter().rev().take(4).take_while(|byte| byte.is_ascii_digit());
        (1..=3).contains(&digits.count()) && bytes[at + 1].is_ascii_digit()
    };
    let last =
        |fits: &dyn Fn(usize) -> bool| (0..bytes.len() - SHORTEST_PIECE).rfind(|&at| fits(at));
    let separator = last(&|at| b",;&|\t".contains(&bytes[at]) && !is_in_number(at))
        .or_else(|| last(&|at| bytes[at] == b' ' && !is_in_number(at)))
        .or_else(|| last(&|at| b", \"'/:=)]}>".contains(&bytes[at])));
    separator.map(|at| at + 1)
}
