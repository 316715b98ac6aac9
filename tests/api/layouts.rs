use crate::*;

/// The least by which two values of `SystemTime` can differ.
const LEAST_STEP: Duration = Duration::from_nanos(if cfg!(windows) { 100 } else { 1 });

#[test]
fn published_ids_decode_and_compose() {
    let baidu = "time:29,node:21,seq:13,tick:1s,epoch:1474300800000";
    for (text, id, millis, node, sequence) in [
        ("twitter", 1541815603606036480_u64, 1_656_432_460_105, 378, 0),
        ("discord", 175928847299117063, 1_462_015_105_796, 32, 7),
        ("sonyflake", 133591991580950539, 1_409_529_600_000 + 79_627_032_030, 11, 5),
        (baidu, 180363646902239241, 1_484_799_346_000, 4, 9),
        // Made by the crate idgenerator 2.0.0 at these times: as in its README, and with its defaults.
        ("time:41,node:6,seq:8,epoch:1582136402000", 3549196640141573, 1_798_762_173_493, 1, 5),
        ("time:41,node:8,seq:8,epoch:1582136402000", 14196787283871749, 1_798_762_184_529, 200, 5),
    ] {
        let id = Id::try_from(id).unwrap();
        let parts = layout(text).decode(id).unwrap();
        assert_eq!((parts.unix_millis(), parts.node(), parts.sequence()), (millis, node, sequence));
        assert_eq!(layout(text).compose(unix_ms(millis), node, sequence).unwrap(), id);
    }
    for (text, id, secs) in [
        ("instagram", "2384288897814875714", 1_598_449_407),
        ("mastodon", "103270115826048975", 1_575_776_913),
    ] {
        assert_eq!(layout(text).decode(id.parse().unwrap()).unwrap().unix_millis() / 1000, secs);
    }
}

#[test]
fn presets_and_epochs_mean_what_they_say() {
    assert_eq!(layout("default"), Layout::DEFAULT);
    assert_eq!(layout("hutool"), layout("twitter"));
    assert_eq!(
        layout("twitter,epoch:1543766400000"),
        layout(" Twitter, epoch: 2018-12-03T00:00:00+08:00")
    );
    assert_eq!(layout("twitter,epoch:0").ends_at(), unix_ms(2_199_023_255_552));
    assert_eq!(layout("discord").ends_at(), unix_ms(1_420_070_400_000 + (1 << 41)));
    let js_safe = layout("js-safe");
    assert_eq!(js_safe.compose(js_safe.ends_at() - MS, 31, 127).unwrap().as_u64(), (1 << 53) - 1);
    assert_fails(js_safe.decode(Id::MAX), ErrorKind::InvalidId, &["too large"]);
}

#[test]
fn the_last_id_of_the_web_preset_is_exact_in_javascript() {
    let web = layout("web");
    assert_eq!(web, Layout::WEB);
    assert_eq!(web.compose(web.ends_at() - MS, 1023, 63).unwrap().as_u64(), (1 << 53) - 1);
    // In July 2069.
    assert_eq!(web.ends_at(), unix_ms(3_141_615_134_720));
}

#[test]
fn any_layout_writes_back_and_round_trips_its_parts() {
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..5000 {
        let nodes: &[&str] =
            random.choice([&[][..], &["node"], &["datacenter", "worker"], &["worker"]]).unwrap();
        let mut names = [&["time", "seq"], nodes].concat();
        random.shuffle(&mut names);
        let most = 64 / names.len() as u32;
        let fields: String = names
            .iter()
            .map(|name| format!("{name}:{},", random.u32(2..=most).max(most * random.u32(0..2))))
            .collect();
        let tick = random.choice(["1us", "250us", "1ms", "10ms", "1s", "3600s"]).unwrap();
        let layout = layout(&format!(
            "{fields}tick:{tick},epoch:{}",
            random.u64(100_000_000_000..2_000_000_000_000)
        ));
        assert_eq!(crate::layout(&layout.to_string()), layout);

        let bits: u32 = layout.fields().map(|field| field.bits()).sum();
        let id = Id::try_from(random.u64(..) >> (64 - bits)).unwrap();
        match layout.decode(id) {
            Ok(parts) => assert_eq!(
                layout.compose(parts.time(), parts.node(), parts.sequence()).unwrap(),
                id
            ),
            Err(_) => assert!(layout.ends_at() > unix_ms(253_402_000_000_000), "{layout}"),
        }
    }
}

#[test]
fn a_wrong_layout_is_refused_with_its_cause() {
    for (text, word) in [
        ("twitter,epoch:1543766400", "2018-12-02"),
        ("twitter,epoch:1543766400000000", "milliseconds"),
        ("twitter,epoch:-1", "1970"),
        ("twitter,epoch:2018-12-02", "2026-01-01T00:00:00Z"),
        ("twitter,seq:10", "cannot be changed"),
        ("twiter", "twitter"),
        ("", "no layout"),
        ("time:41,node:12,seq:12", "65 bits"),
        ("time:41,node:10", "seq"),
        ("time:41,seq:0", "1 to 63"),
        ("time:41,seq:3,seq:4", "twice"),
        ("time:41,machine:3,seq:4", "machine"),
        ("time:41,node:3,worker:3,seq:4", "not both"),
        ("node:1,time:51,seq:12", "sign bit"),
        ("default,tick:10", "us, ms or s"),
        ("default,", "name:value"),
    ] {
        assert_fails(text.parse::<Layout>(), ErrorKind::InvalidLayout, &[word]);
    }
    assert_fails(
        Generator::builder(layout("seq:12,time:41")).without_store().node(0).build(),
        ErrorKind::InvalidLayout,
        &["increase"],
    );
}

#[test]
fn the_last_tick_ends_in_an_error_with_the_date_also_by_borrowing() {
    for text in ["default", "discord"] {
        let (clock, _) = Clock::manual(layout(text).ends_at() - 2 * MS);
        let ids = Generator::builder(layout(text))
            .without_store()
            .node(1023)
            .max_lead(HOUR)
            .clock(clock)
            .build()
            .unwrap();
        assert_eq!(drain(&ids).last(), Some(&Id::MAX));
        assert_fails(
            ids.next_id(),
            ErrorKind::TimeOutOfRange,
            &[if text == "default" { "2095-09-07" } else { "2084-09-06" }],
        );
    }
}

#[test]
fn an_expired_layout_or_a_future_epoch_does_not_build() {
    let build = |text| Generator::builder(layout(text)).without_store().node(1).build();
    assert_fails(build("baidu"), ErrorKind::TimeOutOfRange, &["2024-11-20"]);
    assert_fails(
        build("default,epoch:2300-01-01T00:00:00Z"),
        ErrorKind::TimeOutOfRange,
        &["2300-01-01"],
    );
}

#[test]
fn compose_masks_nothing() {
    let layout = Layout::DEFAULT;
    assert_fails(layout.compose(start(), 1024, 0), ErrorKind::InvalidOption, &["node 1024"]);
    assert_fails(layout.compose(start(), 0, 4096), ErrorKind::InvalidOption, &["sequence 4096"]);
    for time in [layout.epoch() - LEAST_STEP, layout.ends_at()] {
        assert_fails(layout.compose(time, 0, 0), ErrorKind::TimeOutOfRange, &[]);
    }
}

#[test]
fn a_range_holds_exactly_the_ids_of_its_times() {
    let (layout, from, to) = (Layout::DEFAULT, start(), start() + HOUR);
    let range = layout.range(from..to).unwrap();
    for (node, sequence) in [(0, 0), (1023, 4095)] {
        let inside = [from - MS, from, to - MS, to]
            .map(|time| range.contains(&layout.compose(time, node, sequence).unwrap()));
        assert_eq!(inside, [false, true, true, false]);
    }
    let just_over = layout.range(from..to + LEAST_STEP).unwrap();
    assert!(just_over.contains(&layout.compose(to, 0, 0).unwrap()));
}

#[test]
fn a_range_is_clamped_and_never_wraps() {
    let year_2200 = unix_ms(7_258_118_400_000);
    for text in ["default", "twitter", "discord", "sonyflake"] {
        assert_eq!(layout(text).range(UNIX_EPOCH - HOUR..year_2200).unwrap(), Id::MIN..=Id::MAX);
    }
    for times in [start()..start(), UNIX_EPOCH..UNIX_EPOCH + HOUR, year_2200..year_2200 + HOUR] {
        assert!(Layout::DEFAULT.range(times).unwrap().is_empty());
    }
    assert_fails(Layout::DEFAULT.range(year_2200..start()), ErrorKind::InvalidOption, &["swap"]);
    assert_fails(
        layout("seata").range(start()..year_2200),
        ErrorKind::InvalidLayout,
        &["do not sort by time"],
    );
}

#[test]
fn a_const_layout_is_the_one_that_its_text_gives() {
    assert_eq!(Layout::of::<42, 10, 12, 1_420_070_400_000>(), Layout::DISCORD);
    assert_eq!(Layout::of::<48, 0, 16, 0>(), Layout::MASTODON);
    for (time, node, seq) in
        (0..70).flat_map(|time| [(time, 0, 1), (time, 10, 12), (time, 62, 1), (1, 5, time)])
    {
        let node_field = if node == 0 { String::new() } else { format!("node:{node},") };
        assert_eq!(
            Layout::new(time, node, seq),
            format!("time:{time},{node_field}seq:{seq}").parse().ok()
        );
    }
    for millis in [0, 1_672_531_200_000, 253_402_300_799_998, 253_402_300_800_000, u64::MAX] {
        assert_eq!(
            Layout::TWITTER.with_epoch_millis(millis),
            format!("twitter,epoch:{millis}").parse().ok()
        );
    }
}

#[test]
fn a_small_epoch_gets_advice_for_both_meanings_that_parses() {
    for (number, likely) in
        [(1_672_531_200, 1_672_531_200_000), (2024, 1_704_067_200_000), (5, 5000)]
    {
        let error = format!("twitter,epoch:{number}").parse::<Layout>().unwrap_err().to_string();
        let advice = error.split([' ', ';', ',']).filter(|word| word.starts_with("epoch:"));
        let epochs: Vec<_> = advice.map(|it| layout(&format!("twitter,{it}")).epoch()).collect();
        assert_eq!(epochs, [likely, number].map(unix_ms), "{error}");
    }
}
