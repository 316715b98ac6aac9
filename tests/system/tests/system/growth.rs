//! Generators that take more nodes under load, on real servers.

use crate::*;

for_every_store!(a_generator_grows_and_frees_every_node_at_the_end);

/// The default pool, with 16 IDs in a tick so that a slow machine fills it too.
fn narrow(store: Store) -> Builder {
    Generator::builder("time:41,node:10,seq:4".parse().unwrap()).store(store)
}

/// Takes all that it can give without waiting.
fn drain(ids: &Generator, made: &mut Vec<Id>) {
    let mut batch = vec![Id::MIN; 4096];
    let count = ids.try_fill(&mut batch).unwrap_or(0);
    made.extend(&batch[..count]);
}

fn held(store: &Store) -> usize {
    store.leases().unwrap().iter().filter(|lease| lease.is_held()).count()
}

fn a_generator_grows_and_frees_every_node_at_the_end(place: Place) {
    let (ids, mut made) = (narrow(place.store()).build().unwrap(), Vec::new());
    eventually("eight nodes", || {
        drain(&ids, &mut made);
        (ids.status().node_count() >= 8).then_some(())
    });
    assert!(held(&place.store()) >= 8);
    ids.close().unwrap();
    assert_eq!(held(&place.store()), 0);
    assert_increasing(&made);
}

#[test]
fn one_datacenter_grows_on_a_store_that_has_long_been_in_use_and_closes_over_a_slow_network() {
    let place = Place::new(Kind::Postgres);
    drop(narrow(place.store()).build().unwrap());
    place.settle();
    let (Some(proxy), url) = place.proxied(0) else { unreachable!() };
    let all = [96..128, 0..1024].map(|pool| narrow(Store::open(&url).unwrap()).nodes(pool));
    let all = all.map(|builder| builder.build().unwrap());
    for (ids, count) in all.iter().zip([2, 32]) {
        eventually("growth", || {
            drain(ids, &mut Vec::new());
            (ids.status().node_count() >= count).then_some(())
        });
    }
    proxy.set(Fault::Slow(SECOND / 5));
    all[1].close().unwrap();
}

#[test]
fn a_hundred_saturated_generators_leave_room_for_a_hundred_that_start() {
    let place = Place::new(Kind::Redis);
    let start = || (0..100).map(|_| narrow(place.store()).build().unwrap()).collect::<Vec<_>>();
    let (busy, mut made) = (start(), Vec::new());
    let mut saturate = || busy.iter().for_each(|ids| drain(ids, &mut made));
    eventually("growth", || {
        saturate();
        (held(&place.store()) >= 200).then_some(())
    });
    (0..5).for_each(|_| saturate());
    let started = start();
    made.extend(started.iter().map(|ids| ids.next_id().unwrap()));
    assert!(held(&place.store()) <= 200 + 224);
    assert_unique(made);
}
