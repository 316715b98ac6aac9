//! Whatever parses as a layout writes back and works; and the parsers of node ids.
#![no_main]

use nivis::{Id, Layout};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let nodes = [
        Layout::DEFAULT.node_from_hostname(text, "web"),
        Layout::DEFAULT.node_from_address([10, 0, 4, 1].into(), text),
    ];
    assert!(nodes.into_iter().flatten().all(|node| node < 1024));

    let Ok(layout) = text.parse::<Layout>() else { return };
    assert_eq!(layout.to_string().parse::<Layout>().unwrap(), layout);
    assert!(layout.epoch() < layout.ends_at());
    for id in (1..64).map(|shift| Id::try_from(u64::MAX >> shift).unwrap()) {
        let Ok(parts) = layout.decode(id) else { continue };
        assert_eq!(layout.compose(parts.time(), parts.node(), parts.sequence()).unwrap(), id);
        assert!(
            layout
                .range(parts.time()..parts.time() + layout.tick())
                .into_iter()
                .all(|range| range.contains(&id))
        );
    }
});
