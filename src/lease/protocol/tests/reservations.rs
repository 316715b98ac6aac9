//! Holders write lost reservations back.

use super::*;

/// A holder that has seen the reservation of node 500.
fn remembering() -> Scene {
    let mut scene = at_random("default", 1024, 1, 1).in_lane(Lane::Main);
    scene.settle();
    scene.wish(Wish::All("hutool".into()));
    scene
}

impl Scene {
    fn wish(&mut self, wish: Wish) {
        let mut reserver = Reserver::new(wish, 500..=500, Layout::DEFAULT, Micros::millis(TERM));
        self.generator.drawn += 1;
        while let Some(swap) =
            reserver.writes(&self.store, self.now.wall, self.generator.drawn).unwrap().pop()
        {
            reserver.acknowledged(&swap).unwrap();
            self.land_unheard(swap);
        }
        self.look_twice();
    }

    /// The first contact shows that all records are needed.
    fn look_twice(&mut self) {
        self.settle();
        self.pass(self.time_to_contact().min(1000));
        self.settle();
    }

    fn label(&self) -> Option<String> {
        self.store.record(500).unwrap().reservation().map(str::to_owned)
    }
}

#[test]
fn a_lost_reservation_is_written_back() {
    let before = at_random("default", 1024, 1, 1).in_lane(Lane::Main).store;
    for mut lost in [Contents { clock: before.clock, ..Contents::default() }, before] {
        let mut scene = remembering();
        (lost.identity, lost.clock) = ("promoted".into(), scene.store.clock);
        scene.store = lost;
        scene.look_twice();
        assert_eq!(scene.label().as_deref(), Some("hutool"));
        assert!(scene.store.texts.contains_key(&Key::Reserved));
    }
}

#[test]
fn a_reservation_that_was_given_back_stays_given_back() {
    let mut scene = remembering();
    scene.wish(Wish::GiveBack);
    assert_eq!(scene.label(), None);
    scene.store.texts.clear();
    scene.look_twice();
    assert_eq!(scene.label(), None);
}

#[test]
fn a_holder_reads_all_records_only_when_the_reservations_or_the_store_have_changed() {
    let mut scene = remembering();
    assert_eq!(scene.reads.iter().filter(|keys| keys.is_none()).count(), 1);
    scene.reads.clear();
    for _ in 0..5 {
        scene.pass(TERM / 5);
        scene.settle();
    }
    assert!(!scene.reads.contains(&None));
}
