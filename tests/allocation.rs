//! Making an ID allocates nothing, and memory stays flat.
#![allow(unsafe_code, reason = "an allocator cannot be written without it")]

use std::alloc::{self, GlobalAlloc, System};
use std::cell::Cell;
use std::time::Duration;

use nivis::{Clock, Format, Generator, Id, Layout, Store};

struct Counting;

thread_local!(static ALLOCATIONS: Cell<u64> = const { Cell::new(0) });

// SAFETY: it passes every call on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: alloc::Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's own promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: alloc::Layout) {
        // SAFETY: the caller's own promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// On a new thread, so that its first call counts too.
fn allocations(work: impl FnOnce() + Send) -> u64 {
    let counted = || {
        let before = ALLOCATIONS.get();
        work();
        ALLOCATIONS.get() - before
    };
    std::thread::scope(|scope| scope.spawn(counted).join().unwrap())
}

#[test]
fn the_allocator_counts() {
    assert_eq!(allocations(|| drop(std::hint::black_box(Box::new(1)))), 1);
}

#[test]
fn making_waiting_refusing_and_encoding_allocate_nothing() {
    let folder = tempfile::tempdir().unwrap();
    for (clock, shards) in [Clock::precise(), Clock::cached(), Clock::os(), Clock::counting()]
        .iter()
        .flat_map(|clock| [(clock, None), (clock, Some(4))])
    {
        let builder = Generator::builder(Layout::DEFAULT)
            .store(Store::dir(folder.path()))
            .nodes(..900)
            .max_lead(Duration::ZERO)
            .max_wait(Duration::from_secs(60));
        let builder = if let Some(count) = shards { builder.shards(count) } else { builder };
        let ids = builder.clock(clock.clone()).build().unwrap();
        // How many of its calls succeeded, and how many allocations it made.
        let use_it = || {
            let mut made = 0;
            let work = || {
                let mut local = ids.local();
                for _ in 0..200 {
                    let mut batch = [Id::MIN; 500];
                    let filled = ids.fill(&mut batch).map(|()| batch[499]);
                    // These two may find the tick full.
                    let _ = (ids.try_next_id(), local.try_next_id());
                    for id in [filled, ids.next_id(), local.next_id()].into_iter().flatten() {
                        let text = id.encode(Format::Base62);
                        made += u32::from(Id::parse(&text, Format::Base62).ok() == Some(id));
                    }
                }
            };
            let count = allocations(work);
            (made, count)
        };
        assert_eq!(use_it(), (600, 0));
        ids.close().unwrap();
        assert_eq!(use_it(), (0, 0));
    }
}

#[test]
fn ten_thousand_threads_on_two_shards_allocate_nothing_and_repeat_nothing() {
    let ids =
        Generator::builder(Layout::DEFAULT).without_store().node(900).shards(2).build().unwrap();
    let mut all = vec![Id::MIN; 50_000];
    for own in all.chunks_mut(5) {
        assert_eq!(allocations(|| own.fill_with(|| ids.next_id().unwrap())), 0);
    }
    all.sort();
    assert!(all.is_sorted_by(|a, b| a < b));
}
