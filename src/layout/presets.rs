//! Layouts that have a name.

use super::{Layout, Span};
use crate::time::{END_OF_TIME, Micros};

const PRESETS: [(&str, Layout); 15] = [
    ("default", Layout::DEFAULT),
    ("web", Layout::WEB),
    ("js-safe", Layout::JS_SAFE),
    ("twitter", Layout::TWITTER),
    ("discord", Layout::DISCORD),
    ("instagram", Layout::INSTAGRAM),
    ("mastodon", Layout::MASTODON),
    ("sonyflake", Layout::SONYFLAKE),
    ("baidu", Layout { tick: Micros::secs(1), ..time_node_seq(28, 22, 13, 1_463_673_600_000) }),
    ("seata", SEATA),
    ("tsid", time_node_seq(42, 10, 12, 1_577_836_800_000)),
    ("yitter", time_node_seq(41, 6, 6, 1_582_136_402_000)),
    ("yitter-cs", time_node_seq(41, 6, 6, 1_582_165_202_020)),
    ("linkedin", time_node_seq(41, 10, 12, 0)),
    ("pgedge", time_node_seq(41, 10, 12, 1_672_531_200_000)),
];

/// As milliseconds this is in 1973, and as seconds past the year 5000.
pub(super) const LEAST_EPOCH_MILLIS: i64 = 100_000_000_000;
/// 2026-01-01T00:00:00Z.
const DEFAULT_EPOCH: i64 = 1_767_225_600_000;

const SEATA: Layout = Layout {
    worker: Span { shift: 53, bits: 10 },
    time: Span { shift: 12, bits: 41 },
    ..time_node_seq(41, 10, 12, 1_588_435_200_000)
};

impl Layout {
    /// `time:41,datacenter:5,worker:5,seq:12,epoch:2026-01-01T00:00:00Z`, which ends in 2095.
    pub const DEFAULT: Self = Self { epoch: Micros::millis(DEFAULT_EPOCH), ..Self::TWITTER };

    /// The preset `web`, for IDs that reach a browser or any other reader of JSON. They have 53 bits,
    /// so they are exact as a JavaScript number. It has 1,024 nodes with 64 IDs in each tick of 10 ms,
    /// and ends in 2069. For bulk work, a leased generator takes more nodes by itself.
    ///
    /// ```
    /// let id = nivis::Generator::builder(nivis::Layout::WEB).without_store().node(7).build()?.next_id()?;
    /// assert_eq!(id.as_u64() as f64 as u64, id.as_u64());
    /// # Ok::<(), nivis::Error>(())
    /// ```
    pub const WEB: Self =
        Self { tick: Micros::millis(10), ..time_node_seq(37, 10, 6, DEFAULT_EPOCH) };

    /// The preset `js-safe`: 53 bits, so that an ID is exact as a JavaScript number. It has 32
    /// nodes, and 128 IDs a millisecond on each.
    pub const JS_SAFE: Self = time_node_seq(41, 5, 7, DEFAULT_EPOCH);

    /// The preset `twitter`, which Hutool, MyBatis-Plus and Leaf use too.
    ///
    /// ```
    /// let parts = nivis::Layout::TWITTER.decode("1541815603606036480".parse()?)?;
    /// assert_eq!(parts.node(), 378);
    /// # Ok::<(), nivis::Error>(())
    /// ```
    pub const TWITTER: Self = Self {
        datacenter: Span { shift: 17, bits: 5 },
        worker: Span { shift: 12, bits: 5 },
        split: true,
        ..time_node_seq(41, 10, 12, 1_288_834_974_657)
    };

    /// The preset `discord`.
    pub const DISCORD: Self = time_node_seq(42, 10, 12, 1_420_070_400_000);

    /// The preset `instagram`.
    pub const INSTAGRAM: Self = time_node_seq(41, 13, 10, 1_314_220_021_721);

    /// The preset `mastodon`, whose only node is 0.
    pub const MASTODON: Self = Self { worker: Span::ABSENT, ..time_node_seq(48, 0, 16, 0) };

    /// The preset `sonyflake`, with ticks of 10 ms and the node as the lowest field.
    pub const SONYFLAKE: Self = Self {
        seq: Span { shift: 16, bits: 8 },
        worker: Span { shift: 0, bits: 16 },
        tick: Micros::millis(10),
        ..time_node_seq(39, 16, 8, 1_409_529_600_000)
    };

    /// Your own layout, checked by the compiler: the bits of time, of the node and of the sequence, from the
    /// highest field down, and the epoch in milliseconds since 1970. Its tick is 1 ms.
    ///
    /// ```
    /// use nivis::Layout;
    ///
    /// const OURS: Layout = Layout::of::<42, 5, 16, 1_672_531_200_000>();
    /// assert_eq!(OURS, "time:42,node:5,seq:16,epoch:2023-01-01T00:00:00Z".parse()?);
    /// # Ok::<(), nivis::Error>(())
    /// ```
    ///
    /// A wrong layout does not compile, and the message says why:
    ///
    /// ```compile_fail,E0080
    /// const TOO_WIDE: nivis::Layout = nivis::Layout::of::<42, 10, 13, 0>();
    /// ```
    pub const fn of<const TIME: u8, const NODE: u8, const SEQ: u8, const EPOCH_MILLIS: u64>() -> Self
    {
        const {
            let layout = match checked(TIME, NODE, SEQ) {
                Ok(layout) => layout,
                Err(reason) => panic!("{}", reason),
            };
            assert!(
                EPOCH_MILLIS == 0 || EPOCH_MILLIS >= LEAST_EPOCH_MILLIS as u64,
                "the layout's epoch seems to be in seconds; give it in milliseconds. If it is in \
                 milliseconds, set it with with_epoch_millis"
            );
            layout
                .with_epoch_millis(EPOCH_MILLIS)
                .expect("the layout's epoch is past the year 9999; give it in milliseconds")
        }
    }

    /// As [`of`](Self::of), for widths that are known only at run time. The epoch is 2026-01-01. `None` if
    /// time or the sequence has no bits, or there are over 64 in all. Parse the layout's text to get the reason.
    ///
    /// ```
    /// let layout = nivis::Layout::new(41, 10, 12).and_then(|it| it.with_epoch_millis(0));
    /// assert_eq!(layout, Some("time:41,node:10,seq:12,epoch:0".parse()?));
    /// # Ok::<(), nivis::Error>(())
    /// ```
    pub const fn new(time_bits: u8, node_bits: u8, seq_bits: u8) -> Option<Self> {
        if let Ok(layout) = checked(time_bits, node_bits, seq_bits) { Some(layout) } else { None }
    }

    /// This layout with another epoch, in milliseconds since 1970; see [`new`](Self::new) for an
    /// example. `None` if that is past the year 9999.
    pub const fn with_epoch_millis(self, unix_millis: u64) -> Option<Self> {
        if unix_millis > ((END_OF_TIME.0 - self.tick.0) / 1_000) as u64 {
            return None;
        }
        Some(Self { epoch: Micros::millis(unix_millis as i64), ..self })
    }

    /// The names that parse as a layout. `hutool` is also accepted, for `twitter`.
    ///
    /// ```
    /// for name in nivis::Layout::presets() {
    ///     println!("{name}: {}", name.parse::<nivis::Layout>()?);
    /// }
    /// # Ok::<(), nivis::Error>(())
    /// ```
    pub fn presets() -> impl Iterator<Item = &'static str> {
        PRESETS.iter().map(|&(name, _)| name)
    }
}

/// The layout with these widths and the default epoch, or why there is none.
const fn checked(time: u8, node: u8, seq: u8) -> Result<Layout, &'static str> {
    match (time, seq, time as u16 + node as u16 + seq as u16) {
        (_, _, 65..) => {
            Err("the layout's time, node and sequence add up to more than the 64 bits of an ID")
        }
        (_, 0, _) => Err("the layout's sequence has no bits; give it at least one"),
        (0, ..) => Err("the layout's time has no bits; give it at least one"),
        (1, _, 64) => Err("the layout's time is only the sign bit, which is never set; widen it"),
        _ => {
            let layout = time_node_seq(time, node, seq, DEFAULT_EPOCH);
            Ok(if node == 0 { Layout { worker: Span::ABSENT, ..layout } } else { layout })
        }
    }
}

/// The usual order of fields, with these widths, ticks of 1 ms, and an epoch in Unix milliseconds.
const fn time_node_seq(time: u8, node: u8, seq: u8, epoch: i64) -> Layout {
    let signed = time + node + seq == 64;
    Layout {
        time: Span { shift: node + seq, bits: time - signed as u8 },
        datacenter: Span::ABSENT,
        worker: Span { shift: seq, bits: node },
        seq: Span { shift: 0, bits: seq },
        split: false,
        signed,
        tick: Micros::millis(1),
        epoch: Micros::millis(epoch),
    }
}

pub(super) fn named(name: &str) -> Option<Layout> {
    let name = if name.eq_ignore_ascii_case("hutool") { "twitter" } else { name };
    PRESETS.iter().find(|(preset, _)| preset.eq_ignore_ascii_case(name)).map(|&(_, layout)| layout)
}
