//! One interface to every generator. The loops are compiled for each, with the closures that
//! adapt it inlined, so each is timed as if it were called directly.

use std::hint::black_box;
use std::time::{Duration, Instant};

pub struct Contender {
    pub name: &'static str,
    pub build: Box<dyn Fn() -> Box<dyn Instance>>,
    /// The Unix time in an ID, if it has one.
    pub millis: fn(u128) -> Option<i64>,
    /// Whether threads can share it.
    pub shared: bool,
}

pub trait Instance: Sync {
    /// Draws on this thread for about `span`.
    fn race(&self, span: Duration) -> Lap;

    /// The time of `count` calls on this thread.
    fn burst(&self, count: u64) -> Duration;

    /// Makes a call on this thread each time that `wait` returns true, and adds each ID and its
    /// time in nanoseconds to `calls`.
    fn time_calls(&self, wait: &mut dyn FnMut() -> bool, calls: &mut Vec<(u128, u32)>);

    /// Draws on this thread until `each`, which is given every ID, returns false.
    fn draw(&self, each: &mut dyn FnMut(u128) -> bool);
}

pub struct Lap {
    pub count: u64,
    pub last: u128,
    pub began: Instant,
    pub ended: Instant,
}

/// A generator that threads share.
pub fn shared<G: Sync + 'static, T: Into<u128>>(
    name: &'static str,
    millis: fn(u128) -> Option<i64>,
    build: impl Fn() -> G + 'static,
    next: impl Fn(&G) -> T + Copy + Sync + 'static,
) -> Contender {
    per_thread(
        name,
        millis,
        build,
        |_| (),
        #[inline(always)]
        move |generator, ()| next(generator),
    )
}

/// A generator of which each thread takes a handle.
pub fn per_thread<G: Sync + 'static, H, T: Into<u128>>(
    name: &'static str,
    millis: fn(u128) -> Option<i64>,
    build: impl Fn() -> G + 'static,
    handle: impl Fn(&G) -> H + Copy + Sync + 'static,
    next: impl Fn(&G, &mut H) -> T + Copy + Sync + 'static,
) -> Contender {
    let build = move || Box::new(Built { generator: build(), handle, next }) as Box<dyn Instance>;
    Contender { name, build: Box::new(build), millis, shared: true }
}

struct Built<G, F, N> {
    generator: G,
    handle: F,
    next: N,
}

impl<G: Sync, H, T: Into<u128>, F: Fn(&G) -> H + Sync, N: Fn(&G, &mut H) -> T + Copy + Sync>
    Instance for Built<G, F, N>
{
    fn race(&self, span: Duration) -> Lap {
        let mut handle = (self.handle)(&self.generator);
        let (began, mut count) = (Instant::now(), 0);
        while began.elapsed() < span {
            // Batches grow, so that reading the time costs a fast generator nothing and a slow
            // one does not overrun.
            let batch = (count / 64).clamp(1, 8192);
            draw_batch(&self.generator, &mut handle, self.next, batch);
            count += batch;
        }
        let last = (self.next)(&self.generator, &mut handle).into();
        Lap { count: count + 1, last, began, ended: Instant::now() }
    }

    fn burst(&self, count: u64) -> Duration {
        let (mut handle, began) = ((self.handle)(&self.generator), Instant::now());
        draw_batch(&self.generator, &mut handle, self.next, count);
        began.elapsed()
    }

    fn time_calls(&self, wait: &mut dyn FnMut() -> bool, calls: &mut Vec<(u128, u32)>) {
        let mut handle = (self.handle)(&self.generator);
        while wait() {
            let before = Instant::now();
            let id = black_box(one_call(&self.generator, &mut handle, self.next));
            let after = Instant::now();
            calls.push((id.into(), (after - before).as_nanos() as u32));
        }
    }

    fn draw(&self, each: &mut dyn FnMut(u128) -> bool) {
        let mut handle = (self.handle)(&self.generator);
        while each((self.next)(&self.generator, &mut handle).into()) {}
    }
}

/// A function of its own, so that the timing code around it takes no registers from the loop.
#[inline(never)]
fn draw_batch<G, H, T>(generator: &G, handle: &mut H, next: impl Fn(&G, &mut H) -> T, count: u64) {
    for _ in 0..count {
        black_box(next(generator, handle));
    }
}

/// A function of its own, so that none of its work is moved out from between the two timer readings,
/// and so that callgrind can count it.
#[inline(never)]
fn one_call<G, H, T>(generator: &G, handle: &mut H, next: impl Fn(&G, &mut H) -> T) -> T {
    next(generator, handle)
}
