//! The thread that claims, renews and releases a lease. It makes every store call, one at a time.

use std::mem;
use std::sync::Arc;
use std::time::Duration;

use super::leased_engine::LeasedEngine;
use super::mailbox::{Endings, Mailbox};
use super::pace::Pace;
use super::protocol::{Action, GeneratorSide, Holder, Request, SLOW_READ};
use crate::error::{Error, ErrorKind};
use crate::generator::FirstClaim;
use crate::store::record::Swap;
use crate::store::{Backend, Store, unavailable, without_panic};
use crate::sys::clock::Stopwatch;
use crate::sys::thread;
use crate::time::Now;

/// A release is tried again for this long at most, so that it ends before `close` gives up.
const RELEASE_RETRY_TIME: Duration = Duration::from_millis(2500);
/// The clocks are looked at at least this often.
const LONGEST_NAP: Duration = Duration::from_secs(1);
/// While the lease is too short, each failing call wakes the thread. This pause keeps the thread from
/// spinning.
const SHORTEST_NAP: Duration = Duration::from_millis(2);
/// A server that merely has too many clients says so at once. A server that needs this long to refuse is
/// overloaded.
const OVERLOADED: Duration = Duration::from_secs(1);
/// After this many lost races in a row, the thread checks that another writer really has won.
const SUSPICIOUS_RACES: u32 = 6;

#[derive(Clone, Copy, PartialEq)]
enum Goal {
    Keep,
    Release,
}

pub(super) struct Runner {
    holder: Holder,
    generator: LeasedEngine,
    store_name: String,
    backend: Backend,
    mailbox: Arc<Mailbox>,
    term: Duration,
    check_every: Duration,
    pace: Pace,
    /// What the latest contact that succeeded found to be wrong.
    warning: Option<Error>,
}

impl Runner {
    pub(super) fn new(
        request: Request,
        generator: LeasedEngine,
        store: &Store,
        mailbox: Arc<Mailbox>,
    ) -> Self {
        Self {
            term: request.term.duration(),
            check_every: store.check_every(request.term),
            holder: Holder::new(request, generator.engine.now()),
            backend: store.backend(),
            generator,
            store_name: store.to_string(),
            mailbox,
            pace: Pace::new(store),
            warning: None,
        }
    }

    /// Claims, renews and releases. A directory's locks are held until this function returns.
    pub(super) fn run(mut self, first_claim: FirstClaim) -> Endings {
        let claimed = match first_claim {
            FirstClaim::Awaited => self.persist(Goal::Keep),
            // A holder without a node claims one, as it does after losing one.
            FirstClaim::InBackground => Ok(()),
        };
        if claimed.is_ok() {
            self.mailbox.post(|results| results.claimed = Some(Ok(())));
            self.renew_until_closed();
        }
        let held = !self.holder.nodes().is_empty();
        let released = if held { self.persist(Goal::Release) } else { Ok(()) };
        if held && released.is_ok() {
            self.generator.released();
        }
        (claimed, released)
    }

    fn renew_until_closed(&mut self) {
        let (mut contacted, mut outcome, mut random) = (Stopwatch::start(), Ok(None), 0);
        let (mut reviewed, mut is_disconnected) = (Stopwatch::start(), false);
        while !self.generator.engine.is_closed() {
            let now = self.generator.engine.now();
            if self.generator.engine.has_sustained_demand() || reviewed.elapsed() >= LONGEST_NAP {
                let demand = self.generator.engine.take_demand();
                // On a manual clock, IDs must not depend on when this thread runs.
                if self.generator.engine.is_in_real_use() {
                    self.holder.review(demand, now);
                }
                reviewed = Stopwatch::start();
            }
            self.generator.engine.report_jump(now, &self.generator.lease.listener);
            let check_every = self.check_every.min(self.holder.check_every().duration());
            let pause = match &outcome {
                Ok(None) => check_every,
                Ok(Some(pause)) => *pause,
                // Worked out each time, since a jump of the clock can end the lease meanwhile.
                Err(_) => {
                    let left = self.generator.engine.lease_remaining(now).duration();
                    self.pace.pause_after_failure(left, random).min(check_every)
                }
            };
            let mut pause = pause.saturating_sub(contacted.elapsed());
            if let Ok(None) = outcome {
                pause = pause.min(self.holder.time_to_contact(now).duration());
            }
            if pause.is_zero() {
                self.generator.engine.stop_the_pulse();
                (outcome, random) = (self.contact(Goal::Keep), self.random());
                (contacted, is_disconnected) = (Stopwatch::start(), false);
                continue;
            }
            if pause > LONGEST_NAP && !mem::replace(&mut is_disconnected, true) {
                self.generator.engine.stop_the_pulse();
                self.backend.disconnect();
            }
            if let Some(next_beat) = self.generator.engine.beat() {
                thread::park_timeout(pause.min(next_beat.duration()));
                continue;
            }
            let parked = Stopwatch::start();
            let nap = pause.min(LONGEST_NAP);
            self.generator.engine.nap(nap.into(), || thread::park_timeout(nap));
            if !self.generator.engine.is_closed() {
                thread::sleep(SHORTEST_NAP.min(pause).saturating_sub(parked.elapsed()));
            }
        }
    }

    /// Makes contact until the goal is reached, or the store has been failing for too long.
    fn persist(&mut self, goal: Goal) -> Result<(), Error> {
        let (began, mut failing_since) = (Stopwatch::start(), None);
        loop {
            let pause = match self.contact(goal) {
                Ok(None) => return Ok(()),
                Ok(Some(_)) if goal == Goal::Release && began.elapsed() > self.term => {
                    let message = "the store refused the release until the lease ran out";
                    return Err(
                        Error::new(ErrorKind::StoreUnavailable, message).about(&self.store_name)
                    );
                }
                Ok(Some(pause)) => {
                    failing_since = None;
                    pause
                }
                Err(error) => {
                    let limit = match goal {
                        Goal::Keep if self.generator.engine.is_closed() => Duration::ZERO,
                        Goal::Keep => self.pace.retry_time(),
                        Goal::Release => self.pace.retry_time().min(RELEASE_RETRY_TIME),
                    };
                    let failing_for = failing_since.get_or_insert_with(Stopwatch::start).elapsed();
                    if error.kind() != ErrorKind::StoreUnavailable
                        || error.retry_after().is_none()
                        || failing_for >= limit
                    {
                        return Err(error);
                    }
                    let random = self.random();
                    // A quarter, so that a short limit has room for several tries.
                    self.pace.pause_after_failure(Duration::ZERO, random).min(limit / 4)
                }
            };
            // A crowd that waits must not use up the server's connections.
            if pause >= LONGEST_NAP {
                self.backend.disconnect();
            }
            thread::sleep(pause);
        }
    }

    /// One read, and the writes that follow from the read. Returns the pause before the next contact, or
    /// `None` if the goal is reached.
    fn contact(&mut self, goal: Goal) -> Result<Option<Duration>, Error> {
        let began = Stopwatch::start();
        let result = without_panic(|| self.read_and_write(goal))
            .map_err(|error| error.about(&self.store_name));
        match &result {
            Ok(_) => self.pace.answered(began.elapsed()),
            Err(_) => self.pace.failed(began.elapsed(), self.backend.is_busy()),
        }
        if result.is_err() && self.backend.is_busy() && began.elapsed() >= OVERLOADED {
            self.holder.note_an_overloaded_store();
        }
        self.generator.engine.note_a_contact(result.is_err());
        self.mailbox.post(|results| {
            results.call = None;
            // A contact that has not reached the goal does not show that the last failure is over.
            if !matches!(result, Ok(Some(_))) {
                results.last_error = result.clone().err().or_else(|| self.warning.clone());
            }
        });
        if let Err(error) = &result {
            self.generator.engine.events().failed(&self.generator.lease, error);
        }
        result
    }

    fn read_and_write(&mut self, goal: Goal) -> Result<Option<Duration>, Error> {
        let (now, keys) = (self.generator.engine.now(), self.holder.begin_a_read());
        self.backend.unlock_all_but(&self.holder.all_nodes());
        self.note_reach(now)?;
        let began = Stopwatch::start();
        let mut contents = self.for_a_call().read(keys.as_deref())?;
        if began.elapsed() >= SLOW_READ.duration() {
            self.holder.note_an_overloaded_store();
        }
        loop {
            let action = match goal {
                // Close the engine first, and only then give back the timestamps that the engine has not used.
                Goal::Release => {
                    self.holder.release(&contents, now, self.generator.engine.close())?
                }
                Goal::Keep if self.generator.engine.is_closed() => Action::Done,
                Goal::Keep => self.holder.keep(&contents, now, &mut self.generator)?,
            };
            match action {
                Action::Write(swap) if self.for_a_call().swap(&swap)? => {
                    self.holder.acknowledged(&swap, self.generator.engine.now());
                    contents.texts.insert(swap.key, swap.new);
                }
                Action::Write(swap) => return self.refused(&swap).map(Some),
                Action::Read => return Ok(Some(Duration::ZERO)),
                Action::Wait(time) => return Ok(Some(time.duration())),
                Action::Done => {
                    // A new node's floor may have moved the generator on.
                    self.note_reach(now)?;
                    self.pace.reached_the_goal();
                    self.pace.fit_into(self.term);
                    self.warn(
                        self.holder.warning(self.generator.engine.now()).or(contents.warning),
                    );
                    return Ok(None);
                }
            }
        }
    }

    fn note_reach(&mut self, now: Now) -> Result<(), Error> {
        let engine = self.generator.engine.clone();
        if self.backend.directory().is_none() || !engine.is_on_a_real_clock() {
            return Ok(());
        }
        self.for_a_call().directory().map_or(Ok(()), |it| it.note_reach(&|| engine.reach(now)))
    }

    /// Returns the backend for one call. If that call does not return, the status reports it.
    fn for_a_call(&mut self) -> &mut Backend {
        let timeout = self.pace.timeout();
        // A read may try a second connection.
        let late_after = 2 * timeout;
        self.mailbox.post(|results| results.call = Some((Stopwatch::start(), late_after)));
        self.generator.engine.expect_an_answer(late_after.into());
        self.backend.set_timeout(timeout);
        &mut self.backend
    }

    /// A swap was refused. Returns the pause before the next try, or an error if no other writer has
    /// changed the record.
    fn refused(&mut self, swap: &Swap) -> Result<Duration, Error> {
        self.holder.refused(swap);
        if self.pace.lost_a_race() >= SUSPICIOUS_RACES {
            let contents = self.for_a_call().read(Some(&[swap.key]))?;
            let is_locked = contents.alive.is_some_and(|alive| !alive.is_empty());
            if contents.texts.get(&swap.key) == swap.old.as_ref() && !is_locked {
                let message = format!(
                    "the store refuses to write {}, though it shows the expected text; check that \
                     its swaps work, and that its reads do not come from a replica",
                    swap.key
                );
                return Err(unavailable(message));
            }
        }
        let random = self.random();
        Ok(self.pace.pause_after_lost_race(random))
    }

    fn warn(&mut self, warning: Option<Error>) {
        let warning = warning.map(|warning| warning.about(&self.store_name));
        // The text of a warning about clocks changes with each reading of the clocks, so only its kind is
        // compared.
        let gist = |it: &Error| (it.kind() == ErrorKind::Warning).then(|| it.to_string());
        let kind = |warning: &Option<Error>| warning.as_ref().map(gist);
        if let Some(new) = warning.as_ref().filter(|_| kind(&warning) != kind(&self.warning)) {
            self.generator.engine.events().warned(&self.generator.lease, new);
        }
        self.warning = warning;
    }

    fn random(&mut self) -> u8 {
        self.generator.random().map_or(0, |random| random as u8)
    }
}
