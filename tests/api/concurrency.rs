use std::sync::atomic::AtomicBool;
use std::thread;

use crate::*;

/// Draws on 8 threads, and checks uniqueness and the order that the mode promises.
fn hammer(ids: &Generator, mode: Mode, each: usize) {
    let returned = AtomicU64::new(0);
    let work = || {
        let (mut draw, mut mine) = (mode.drawer(ids), Vec::new());
        while mine.len() < each {
            let earlier = Id::try_from(returned.load(Ordering::SeqCst)).unwrap();
            let id = draw().unwrap();
            returned.fetch_max(id.as_u64(), Ordering::SeqCst);
            assert!(if mode == Mode::Plain {
                id > earlier
            } else {
                time_of(ids, id) >= time_of(ids, earlier)
            });
            mine.push(id);
            if mode != Mode::Local && mine.len() % 1000 == 0 {
                let mut batch = [Id::MIN; 37];
                ids.fill(&mut batch).unwrap();
                mine.extend(batch);
            }
        }
        assert_increasing(&mine);
        mine
    };
    let mut all: Vec<_> = thread::scope(|scope| {
        let running: Vec<_> = (0..8).map(|_| scope.spawn(work)).collect();
        running.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    all.sort();
    assert_increasing(&all);
}

fn patient(fields: &str) -> Builder {
    Generator::builder(own_layout(fields)).without_store().node(3).max_wait(60 * SECOND)
}

#[test]
fn a_million_ids_on_one_thread_increase() {
    let ids = patient("default").build().unwrap();
    assert_increasing(&(0..1_000_000).map(|_| ids.next_id().unwrap()).collect::<Vec<_>>());
}

#[test]
fn eight_threads_get_unique_ordered_ids_with_every_clock_and_mode() {
    for clock in [Clock::precise(), Clock::cached(), Clock::os(), Clock::counting()] {
        for mode in MODES {
            hammer(
                &mode.configure(patient("default").clock(clock.clone())).build().unwrap(),
                mode,
                30_000,
            );
        }
    }
}

#[test]
fn eight_threads_get_unique_ordered_ids_in_other_field_orders() {
    for fields in ["sonyflake", "seata", "worker:2,time:41,seq:12,datacenter:3"] {
        for mode in MODES {
            hammer(&mode.configure(patient(fields).max_lead(HOUR)).build().unwrap(), mode, 10_000);
        }
    }
}

#[test]
fn eight_threads_get_unique_ordered_ids_while_the_clock_is_stepped() {
    for mode in MODES {
        let (ids, dial) = on_manual_clock(mode.configure(patient("default")));
        let done = AtomicBool::new(false);
        thread::scope(|scope| {
            scope.spawn(|| {
                let mut random = fastrand::Rng::with_seed(3);
                while !done.load(Ordering::SeqCst) {
                    dial.advance(MS / 2);
                    dial.set_wall(start() + MS * random.u32(..10_000));
                    thread::yield_now();
                }
            });
            let outcome = scope.spawn(|| hammer(&ids, mode, 50_000)).join();
            done.store(true, Ordering::SeqCst);
            outcome.unwrap();
        });
    }
}

#[test]
fn a_call_works_while_thread_locals_are_being_destroyed() {
    struct DrawsOnDrop(Generator, std::sync::mpsc::Sender<Id>);
    impl Drop for DrawsOnDrop {
        fn drop(&mut self) {
            self.1.send(self.0.next_id().unwrap()).unwrap();
        }
    }
    thread_local!(static SLOT: std::cell::Cell<Option<DrawsOnDrop>> = const { std::cell::Cell::new(None) });
    let (ids, (sender, receiver)) =
        (patient("default").sharded().build().unwrap(), std::sync::mpsc::channel());
    let earlier = thread::spawn(move || {
        SLOT.set(Some(DrawsOnDrop(ids.clone(), sender)));
        ids.next_id().unwrap()
    });
    assert!(earlier.join().unwrap() < receiver.recv().unwrap());
}
