//! Starting while the store is down.

use std::fs;

use nivis::Store;

use crate::*;

/// A directory store that fails until `mend` is called, since a file is in its way.
struct Broken(tempfile::TempDir);

impl Broken {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("store"), "").unwrap();
        Self(folder)
    }

    fn store(&self) -> Store {
        Store::dir(self.0.path().join("store")).namespace("background")
    }

    fn mend(&self) {
        fs::remove_file(self.0.path().join("store")).unwrap();
    }
}

#[test]
fn it_fails_until_the_store_is_there_and_then_makes_ids() {
    for (mode, clock) in
        MODES.into_iter().zip([Clock::precise(), Clock::cached(), Clock::counting()])
    {
        let place = Broken::new();
        let builder = Generator::builder(Layout::DEFAULT).store(place.store()).nodes(5..9);
        let ids =
            mode.configure(builder).clock(clock).max_wait(20 * MS).build_in_background().unwrap();
        let mut draw = mode.drawer(&ids);
        eventually(|| ids.status().failed_renewals() >= 2);
        let status = ids.status();
        assert!(
            !status.is_ready()
                && status.claims() == 0
                && status.lease_remaining() == Some(Duration::ZERO)
        );
        assert_eq!(status.store_error().unwrap().kind(), ErrorKind::StoreUnavailable);
        assert_fails(draw(), ErrorKind::LeaseExpired, &["not been granted yet"]);

        place.mend();
        eventually(|| ids.status().is_ready() && ids.status().store_error().is_none());
        assert!((5..9).contains(&Layout::DEFAULT.decode(draw().unwrap()).unwrap().node()));
        assert_eq!((ids.status().claims(), ids.status().full_tick_waits()), (1, 0));
        ids.close().unwrap();
        assert!(!place.store().leases().unwrap()[0].is_held());
    }
}

#[test]
fn no_id_comes_before_the_first_claim_even_in_the_first_tick_of_the_layout() {
    let (place, (clock, dial)) = (Broken::new(), Clock::manual(Layout::DEFAULT.epoch()));
    let ids = Generator::builder(Layout::DEFAULT)
        .store(place.store())
        .clock(clock)
        .build_in_background()
        .unwrap();
    assert_fails(ids.try_next_id(), ErrorKind::LeaseExpired, &[]);
    dial.set_wall(Layout::DEFAULT.epoch() - HOUR);
    assert_fails(ids.try_next_id(), ErrorKind::LeaseExpired, &[]);
    assert!(!ids.status().is_ready());
    ids.close().unwrap();
}

#[test]
fn a_full_pool_is_waited_for_and_wrong_options_are_not() {
    let folder = tempfile::tempdir().unwrap();
    let builder = || node_7().store(Store::dir(folder.path()).namespace("full"));
    let (first, second) = (builder().build().unwrap(), builder().build_in_background().unwrap());
    eventually(|| {
        second.status().store_error().is_some_and(|error| error.kind() == ErrorKind::PoolFull)
    });
    let last = first.next_id().unwrap();
    drop(first);
    eventually(|| second.status().is_ready());
    assert!(second.next_id().unwrap() > last);
    assert_fails(
        builder().node(1024).build_in_background(),
        ErrorKind::InvalidOption,
        &["0 to 1023"],
    );
}
