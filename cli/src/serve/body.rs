//! The body of a reply. IDs are kept as runs, and become text only as fast as the client reads.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::pin::Pin;
use std::task::{Context, Poll};

use hyper::body::{Bytes, Frame, SizeHint};
use nivis::{Format, Id};

use super::queue::CHUNK;

pub enum Body {
    Text(Option<Bytes>),
    List(List),
}

impl Body {
    pub fn text(text: impl Into<Bytes>) -> Self {
        Self::Text(Some(text.into()).filter(|text| !text.is_empty()))
    }
}

/// One ID a line, or a JSON array of strings.
pub struct List {
    format: Format,
    json: bool,
    runs: VecDeque<Run>,
    /// How many bytes are still to be written.
    len: u64,
    has_begun: bool,
}

/// `count` IDs, each `step` above the one before.
struct Run {
    first: u64,
    step: u64,
    count: u64,
}

impl List {
    pub fn new(format: Format, json: bool) -> Self {
        Self { format, json, runs: VecDeque::new(), len: json.into(), has_begun: false }
    }

    /// Adds IDs that are above those before.
    pub fn extend(&mut self, ids: &[Id]) {
        let width = |id: &Id| id.encode(self.format).len() as u64 + if self.json { 3 } else { 1 };
        self.len += match (ids.first().map(width), ids.last().map(width)) {
            (Some(first), Some(last)) if first == last => first * ids.len() as u64,
            _ => ids.iter().map(width).sum(),
        };
        for id in ids.iter().map(|id| id.as_u64()) {
            match self.runs.back_mut() {
                Some(run) if run.count == 1 => (run.step, run.count) = (id - run.first, 2),
                Some(run) if id - run.first == run.step * run.count => run.count += 1,
                _ => self.runs.push_back(Run { first: id, step: 0, count: 1 }),
            }
        }
    }

    fn next_id(&mut self) -> Option<Id> {
        let run = self.runs.front_mut()?;
        let id = Id::new(run.first);
        (run.first, run.count) = (run.first + run.step, run.count - 1);
        if run.count == 0 {
            self.runs.pop_front();
        }
        id
    }

    fn next_text(&mut self) -> Option<Bytes> {
        let most = (Id::MAX.encode(self.format).len() + 3) * CHUNK + 1;
        let mut text = Vec::with_capacity(most.min(self.len as usize));
        for _ in 0..CHUNK {
            let Some(id) = self.next_id() else { break };
            if self.json {
                text.extend_from_slice(if std::mem::replace(&mut self.has_begun, true) {
                    b",\""
                } else {
                    b"[\""
                });
            }
            text.extend_from_slice(id.encode(self.format).as_bytes());
            text.push(if self.json { b'"' } else { b'\n' });
            if self.json && self.runs.is_empty() {
                text.push(b']');
            }
        }
        self.len -= text.len() as u64;
        (!text.is_empty()).then(|| text.into())
    }
}

impl hyper::body::Body for Body {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(
        self: Pin<&mut Self>,
        _: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        let text = match self.get_mut() {
            Self::Text(text) => text.take(),
            Self::List(list) => list.next_text(),
        };
        Poll::Ready(text.map(|text| Ok(Frame::data(text))))
    }

    fn is_end_stream(&self) -> bool {
        self.size_hint().exact() == Some(0)
    }

    /// Exact, so that a client can tell a reply that was cut off.
    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(match self {
            Self::Text(text) => text.as_ref().map_or(0, |text| text.len() as u64),
            Self::List(list) => list.len,
        })
    }
}
