//! The cases that `run.mjs` calls, each in a new instance. A case fails by a panic.

use std::error::Error as StdError;
use std::time::{Duration, UNIX_EPOCH};

use nivis::{
    Backfill, Builder, Clock, CustomStore, Error, ErrorKind, Format, Generator, Id, Keyring,
    Layout, Store,
};

#[cfg(target_os = "unknown")]
#[wasm_bindgen::prelude::wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = console)]
    fn error(text: &str);
}

macro_rules! cases {
    ($(fn $name:ident($($argument:ident: $type:ty)?) $body:block)*) => {$(
        // SAFETY: nothing else in the module has this name.
        #[unsafe(no_mangle)]
        extern "C" fn $name($($argument: $type)?) {
            #[cfg(target_os = "unknown")]
            std::panic::set_hook(Box::new(|panic| error(&panic.to_string())));
            $body
        }
    )*};
}

/// It has 16 IDs in a tick, so that any machine fills one.
fn small_ticks() -> Builder {
    Generator::builder("time:41,node:18,seq:4,epoch:1700000000000".parse().unwrap())
        .without_store()
        .node(7)
}

fn millis_of(ids: &Generator, id: Id) -> f64 {
    ids.layout().decode(id).unwrap().unix_millis() as f64
}

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, words: &str) {
    let error = result.err().expect("an error");
    assert!(error.kind() == ErrorKind::System && error.to_string().contains(words), "{error}");
}

struct Unused;

type Outcome<T> = Result<T, Box<dyn StdError + Send + Sync>>;

impl CustomStore for Unused {
    fn read(&self, _: &str, _: Option<&[String]>) -> Outcome<Vec<(String, String)>> {
        unreachable!()
    }

    fn compare_and_swap(&self, _: &str, _: &str, _: Option<&str>, _: &str) -> Outcome<bool> {
        unreachable!()
    }
}

cases! {
    fn ids_layouts_and_text_forms() {
        let (layout, time) = (Layout::TWITTER, UNIX_EPOCH + Duration::from_secs(1_600_000_000));
        let id = layout.compose(time, 5, 9).unwrap();
        assert_eq!(id.as_u64(), (1_600_000_000_000 - 1_288_834_974_657) << 22 | 5 << 12 | 9);
        assert_eq!(layout.decode(id).unwrap().time(), time);
        assert_eq!(layout.to_string().parse::<Layout>().unwrap(), layout);
        for format in [Format::Decimal, Format::Hex, Format::Base32, Format::Base62] {
            assert_eq!(Id::parse(id.encode(format).as_str(), format).unwrap(), id);
        }
        let json = serde_json::to_string(&id).unwrap();
        assert_eq!(json, format!("\"{id}\""));
        assert_eq!(serde_json::from_str::<Id>(&json).unwrap(), id);
        let keys: Keyring = "1b1a1918131211100b0a090803020100".parse().unwrap();
        assert_eq!(keys.reveal(keys.conceal(id).to_string().parse().unwrap()).unwrap(), id);
    }

    fn a_manual_clock_works() {
        let (clock, dial) = Clock::manual(Layout::DEFAULT.epoch());
        let ids = Generator::builder(Layout::DEFAULT).without_store().node(1).clock(clock).build().unwrap();
        dial.advance(Duration::from_secs(60));
        assert_eq!(ids.next_id().unwrap().as_u64() >> 12, 60_000 << 10 | 1);
    }

    fn ids_carry_the_time_of_the_host(before: f64) {
        let ids = Generator::without_store(7).unwrap();
        let _installed = nivis::install(ids.clone()).unwrap();
        let id = nivis::next_id().unwrap();
        assert!((before..before + 60_000.0).contains(&millis_of(&ids, id)));
        let time = ids.layout().decode(id).unwrap().time() - Duration::from_secs(1);
        assert!(Backfill::without_store(ids.layout(), 8).unwrap().id_at(time).unwrap() < id);
    }

    fn a_full_tick_is_waited_out() {
        let on = |clock| small_ticks().clock(clock);
        let mut all = Vec::new();
        for builder in [small_ticks(), small_ticks().sharded(), on(Clock::os()), on(Clock::counting())] {
            let (ids, mut batch) = (builder.build().unwrap(), [Id::MIN; 100]);
            all.extend((0..100).map(|_| ids.next_id().unwrap()));
            ids.fill(&mut batch).unwrap();
            all.extend(batch);
            let mut local = ids.local();
            all.extend((0..100).map(|_| local.next_id().unwrap()));
            let status = ids.status();
            assert!(status.is_ready() && status.clock_steps() == 0, "{status:?}");
            ids.close().unwrap();
        }
        assert!(all.is_sorted_by(|earlier, later| earlier < later));
    }

    fn a_wait_lasts_as_long_as_its_limit(millis: f64) {
        let (clock, _dial) = Clock::manual(Layout::DEFAULT.epoch());
        let limit = Duration::from_millis(millis as u64);
        let ids = small_ticks().clock(clock).max_wait(limit).build().unwrap();
        assert_eq!(ids.fill(&mut [Id::MIN; 17]).unwrap_err().kind(), ErrorKind::TickFull);
    }

    fn one_tick_of_ids_and_then_an_error() {
        thread_local!(static IDS: Generator = small_ticks().build().unwrap());
        IDS.with(|ids| {
            // A tick's sequence need not start at zero.
            assert!((12..=16).contains(&std::iter::from_fn(|| ids.try_next_id().ok()).count()));
            assert_eq!(ids.next_id().unwrap_err().kind(), ErrorKind::TickFull);
        });
    }

    fn a_lead_gives_more_ids_than_one_tick_has() {
        let ids = small_ticks().max_lead(Duration::from_millis(100)).build().unwrap();
        ids.fill(&mut [Id::MIN; 1500]).unwrap();
    }

    fn what_needs_a_thread_is_refused() {
        assert_refused(small_ticks().clock(Clock::cached()).build(), "WebAssembly");
        for store in [Store::dir("/leases"), Store::dir("leases"), Store::custom(Unused)] {
            let builder = small_ticks().store(store.clone());
            assert_refused(builder.clone().build(), "WebAssembly");
            assert_refused(builder.build_in_background(), "WebAssembly");
            assert_refused(store.leases(), "WebAssembly");
            assert_refused(store.reserve(Layout::DEFAULT, 0..=1, "old"), "WebAssembly");
            assert_refused(store.unreserve(Layout::DEFAULT, 0..=1), "WebAssembly");
        }
        assert_refused(nivis::check_store(&Unused), "WebAssembly");
        small_ticks().build().unwrap().next_id().unwrap();
    }

    fn a_generator_needs_a_steady_clock() {
        assert_refused(Generator::without_store(7), "performance.now()");
    }
}
