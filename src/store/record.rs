//! What a store holds: short texts under short keys, the same in every store.
//!
//! ```text
//! layout   format=1 layout=time:41,node:10,seq:12,epoch:2026-01-01T00:00:00Z
//! start    format=1 start=517
//! change   format=1 at=1798100000000 until=1798100360000 term=300000 lanes=spare identity=<16 hex digits>
//! reserved format=1 revision=<16 hex digits>
//! node-7   format=1 ceiling=1798200000000 token=<32 hex digits, or none> version=3 holder=web-1:4242
//! ```
//!
//! A reserved node has a record that is held until the end of time, by `reserved:LABEL`. The lower
//! half of its token is the ceiling that it had before, in milliseconds.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crate::error::{Error, ErrorKind, quoted};
use crate::layout::Layout;
use crate::time::{END_OF_TIME, Micros};

const FORMAT: &str = "1";
const RESERVED_FOR: &str = "reserved:";
/// The longest host name has 253. A record with this many stays far below what stores can hold.
const LONGEST_LABEL: usize = 256;

/// If the host's clock and the store's are further apart than this, one of them is wrong.
pub(crate) const LARGEST_DISAGREEMENT: Micros = Micros::secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Key {
    Layout,
    /// Where in its pool a directory's claims begin.
    Start,
    /// The latest moment at which a server may have lost records.
    Change,
    /// A server's record that gets a new text whenever nodes are reserved or given back.
    Reserved,
    Node(u64),
}

impl Key {
    /// `None` for a name that is not ours.
    pub(crate) fn parse(name: &str) -> Option<Self> {
        let node = name.strip_prefix("node-").and_then(|node| node.parse().ok());
        let others = [Self::Layout, Self::Start, Self::Change, Self::Reserved];
        node.map(Self::Node).into_iter().chain(others).find(|key| key.to_string() == name)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Layout => f.write_str("layout"),
            Self::Start => f.write_str("start"),
            Self::Change => f.write_str("change"),
            Self::Reserved => f.write_str("reserved"),
            Self::Node(node) => write!(f, "node-{node}"),
        }
    }
}

/// Marks one write of a holder. It is random, and never used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Token(pub(crate) u128);

impl Token {
    /// Any number would do, but it is stored.
    const EXTRA: u64 = 0xeeee_eeee;

    pub(crate) fn new(claim: u64, nonce: u64) -> Self {
        Self(u128::from(claim) << 64 | u128::from(nonce))
    }

    /// The half that all writes of one claim share.
    pub(crate) fn claim(self) -> u64 {
        (self.0 >> 64) as u64
    }

    /// The shared half for an extra node, which its holder gives back when the pool is crowded.
    pub(crate) fn extra_claim(random: u64) -> u64 {
        Self::EXTRA << 32 | random >> 32
    }

    pub(crate) fn is_extra(self) -> bool {
        self.claim() >> 32 == Self::EXTRA
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Record {
    /// No ID of this node has a timestamp at or past this. Whole milliseconds.
    pub(crate) ceiling: Micros,
    /// `None` once released.
    pub(crate) token: Option<Token>,
    /// Grows with each write, so that a record never returns to an earlier text.
    pub(crate) version: u64,
    pub(crate) holder: String,
}

impl Record {
    /// What a node without a record counts as.
    pub(crate) const UNUSED: Self =
        Self { ceiling: Micros::ZERO, token: None, version: 0, holder: String::new() };

    /// What takes the place of this record when its node is reserved.
    pub(crate) fn reserved_for(&self, label: &str, nonce: u64) -> Self {
        let token = Some(Token::new(nonce, self.used_until().as_millis().unsigned_abs()));
        Self {
            ceiling: END_OF_TIME,
            token,
            version: self.version,
            holder: format!("{RESERVED_FOR}{label}"),
        }
    }

    /// The label, if the node is reserved.
    pub(crate) fn reservation(&self) -> Option<&str> {
        self.holder
            .strip_prefix(RESERVED_FOR)
            .filter(|_| self.token.is_some() && self.ceiling >= END_OF_TIME)
    }

    /// Whether the node was reserved, and nobody has leased it since it was given back.
    pub(crate) fn was_reserved(&self) -> bool {
        self.token.is_none() && self.holder.starts_with(RESERVED_FOR)
    }

    /// No ID from before a present reservation reached this time.
    pub(crate) fn used_until(&self) -> Micros {
        match self.token.filter(|_| self.reservation().is_some()) {
            Some(token) => Micros::millis((token.0 as u64).try_into().unwrap_or(i64::MAX)),
            None => self.ceiling,
        }
    }

    pub(crate) fn parse(key: Key, text: &str) -> Result<Self, Error> {
        let [ceiling, token, version, holder] =
            values(key, text, ["ceiling", "token", "version", "holder"])?;
        let record = || {
            Some(Self {
                ceiling: millis(ceiling)?,
                token: match token {
                    "none" => None,
                    hex => Some(Token(u128::from_str_radix(hex, 16).ok()?)),
                },
                version: version.parse().ok()?,
                holder: holder.to_owned(),
            })
        };
        record().ok_or_else(|| damaged(key, text))
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { ceiling, token, version, holder } = self;
        let token = token.map_or_else(|| "none".to_owned(), |token| format!("{:032x}", token.0));
        let ceiling = ceiling.as_millis();
        write!(
            f,
            "format={FORMAT} ceiling={ceiling} token={token} version={version} holder={holder}"
        )
    }
}

/// Refuses a label that a record cannot hold.
pub(crate) fn check_label(whose: &str, label: &str) -> Result<(), Error> {
    if (1..=LONGEST_LABEL).contains(&label.len())
        && label.bytes().all(|byte| byte.is_ascii_graphic())
    {
        return Ok(());
    }
    Err(Error::option(format!(
        "{whose}'s label is {}; give 1 to {LONGEST_LABEL} printable ASCII characters, without spaces",
        quoted(label)
    )))
}

pub(crate) fn layout_text(layout: &Layout) -> String {
    format!("format={FORMAT} layout={}", layout.geometry())
}

pub(crate) fn parse_layout(text: &str) -> Result<Layout, Error> {
    let [layout] = values(Key::Layout, text, ["layout"])?;
    layout.parse().map_err(|_| damaged(Key::Layout, text))
}

pub(crate) fn start_text(start: u64) -> String {
    format!("format={FORMAT} start={start}")
}

pub(crate) fn parse_start(text: &str) -> Result<u64, Error> {
    let [start] = values(Key::Start, text, ["start"])?;
    start.parse().map_err(|_| damaged(Key::Start, text))
}

pub(crate) fn reserved_text(revision: u64) -> String {
    format!("format={FORMAT} revision={revision:016x}")
}

/// The latest sign that the store may have lost records. Times are whole milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Change {
    /// When it was noticed.
    pub(crate) at: Micros,
    /// When every lease from before it is over.
    pub(crate) until: Micros,
    /// The longest term of any holder since.
    pub(crate) term: Micros,
    /// A hash of the store's [identity](Contents::identity).
    pub(crate) identity: u64,
}

impl Change {
    /// A damaged one is as good as none: that too counts as a change.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let names = ["at", "until", "term", "lanes", "identity"];
        let [at, until, term, _, identity] = values(Key::Change, text, names).ok()?;
        Some(Self {
            at: millis(at)?,
            until: millis(until)?,
            term: millis(term)?,
            identity: u64::from_str_radix(identity, 16).ok()?,
        })
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [at, until, term] = [self.at, self.until, self.term].map(Micros::as_millis);
        let identity = self.identity;
        write!(
            f,
            "format={FORMAT} at={at} until={until} term={term} lanes=spare identity={identity:016x}"
        )
    }
}

fn millis(text: &str) -> Option<Micros> {
    text.parse::<i64>().ok().filter(|&millis| millis >= 0)?.checked_mul(1_000).map(Micros)
}

/// The 64-bit FNV-1a hash. Stores hold its values, so it must never change.
pub(crate) fn hash(bytes: impl IntoIterator<Item = u8>) -> u64 {
    let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    bytes.into_iter().fold(0xcbf2_9ce4_8422_2325, mix)
}

/// The values of exactly these names, in this order, after the format's version.
fn values<'a, const N: usize>(
    key: Key,
    text: &'a str,
    names: [&str; N],
) -> Result<[&'a str; N], Error> {
    let mut pairs = text.splitn(N + 1, ' ');
    let mut value = |name: &str| {
        let value = pairs.next().and_then(|pair| pair.strip_prefix(name)?.strip_prefix('='));
        value.ok_or_else(|| damaged(key, text))
    };
    let format = value("format")?;
    if format != FORMAT {
        let format = quoted(format);
        let message =
            format!("{key} has format {format}, and this nivis reads {FORMAT}; upgrade it");
        return Err(Error::new(ErrorKind::StoreUnreadable, message));
    }
    let mut values = [""; N];
    for (slot, name) in values.iter_mut().zip(names) {
        *slot = value(name)?;
    }
    Ok(values)
}

fn damaged(key: Key, text: &str) -> Error {
    let message = format!(
        "{key} is damaged: {}. To recover, stop the process that holds it, wait until the clock \
         has passed its last ID, and delete that record",
        quoted(text)
    );
    Error::new(ErrorKind::StoreUnreadable, message)
}

/// One read of a namespace.
#[derive(Clone, Debug, Default)]
pub(crate) struct Contents {
    pub(crate) texts: BTreeMap<Key, String>,
    /// The store's own time, if it has a clock.
    pub(crate) clock: Option<Micros>,
    /// The nodes whose holders are alive, if the store knows.
    pub(crate) alive: Option<BTreeSet<u64>>,
    /// For a dead holder's node, a time below the ceiling that no ID has reached, if the store knows one.
    pub(crate) used_until: BTreeMap<u64, Micros>,
    /// A text that changes whenever the store may have lost writes, as in a failover or a restore,
    /// and seldom otherwise. All members of a cluster give the same. It may depend on the `layout`
    /// record, which is written once. Empty if the store cannot tell.
    pub(crate) identity: String,
    /// The latest moment at which the store may have lost writes without a change of its identity,
    /// such as the server's start. By the store's clock.
    pub(crate) intact_since: Option<Micros>,
    /// Whether losing records is ordinary for this kind of store, so that holders whom no lane
    /// protects should check theirs all the time.
    pub(crate) forgets_easily: bool,
    /// Something about the store that weakens the promises, though it works.
    pub(crate) warning: Option<Error>,
}

impl Contents {
    pub(crate) fn record(&self, node: u64) -> Result<Record, Error> {
        let key = Key::Node(node);
        self.texts.get(&key).map_or(Ok(Record::UNUSED), |text| Record::parse(key, text))
    }

    /// A time that no ID of a free node has reached.
    pub(crate) fn floor(&self, node: u64, record: &Record) -> Micros {
        self.used_until.get(&node).map_or(record.ceiling, |&time| time.min(record.ceiling))
    }

    /// Whether the store knows that another live process has the node.
    pub(crate) fn is_locked(&self, node: u64) -> bool {
        self.alive.as_ref().is_some_and(|alive| alive.contains(&node))
    }

    /// How long the node stays taken unless it is renewed or released; `None` if it is free.
    ///
    /// Leases run out by the store's clock, so that a host that is ahead takes nobody's node. But
    /// if that clock is far ahead of ours, a lease that fits our clock has a holder that agrees
    /// with us, and it runs out by our clock.
    pub(crate) fn held_for(
        &self,
        node: u64,
        record: &Record,
        wall: Micros,
        term: Micros,
    ) -> Option<Micros> {
        if record.reservation().is_some() {
            return Some(Micros::MAX);
        }
        if self.alive.is_some() {
            return self.is_locked(node).then(|| record.ceiling - wall);
        }
        let (store, limit) = (self.clock.unwrap_or(wall), wall + LARGEST_DISAGREEMENT);
        let time = if store > limit && record.ceiling <= limit + term { wall } else { store };
        (record.token.is_some() && record.ceiling > time).then(|| record.ceiling - time)
    }

    /// The write that gives a key other than a node's this text.
    pub(crate) fn set(&self, key: Key, new: String) -> Swap {
        Swap { key, old: self.texts.get(&key).cloned(), new, holds: false }
    }

    /// The write that replaces `node`'s record, as read here, by the next version of `record`;
    /// and that version.
    pub(crate) fn replace(&self, node: u64, record: Record) -> (Swap, Record) {
        let key = Key::Node(node);
        let (version, ceiling) = (record.version.wrapping_add(1), record.ceiling.up_to_millis());
        let record = Record { version, ceiling, ..record };
        let (old, holds) = (self.texts.get(&key).cloned(), record.token.is_some());
        (Swap { key, old, new: record.to_string(), holds }, record)
    }
}

/// A compare-and-swap of one key's whole text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Swap {
    pub(crate) key: Key,
    /// `None`: the key must not exist.
    pub(crate) old: Option<String>,
    pub(crate) new: String,
    /// Whether the node is held afterwards.
    pub(crate) holds: bool,
}
