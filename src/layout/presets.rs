//! Layouts that have a name.

use super::{Layout, Span};
use crate::time::Micros;

const PRESETS: [(&str, Layout); 14] = [
    ("default", Layout::DEFAULT),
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
