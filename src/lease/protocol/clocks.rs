//! Which clock to believe. **One wrong clock spoils nothing for the others.**
//!
//! There are three clocks: the host's wall clock, the store's clock, and the host's steady clock, which
//! shows which of the other two has jumped. A ceiling stays in the store long after a wrong clock is
//! corrected. So no ceiling is written by a clock that the other clocks contradict.

use crate::error::{Error, ErrorKind};
use crate::store::record::LARGEST_DISAGREEMENT;
use crate::time::{Grant, LEAST_JUMP, LEAST_RESTORE, Micros, Now};

/// How much further ahead of the store a jump may put the host. It covers a store whose own
/// clock was corrected a little differently.
const JUMP_SLACK: Micros = Micros::millis(500);
/// Without a store's clock to ask, a jump that no ID needs is followed after this long. A wrong
/// time source is usually corrected sooner, and a suspend is never taken back.
const LONGEST_DOUBT: Micros = Micros::secs(10);
/// A disagreement is checked again after this long, and then each time that its age has doubled.
const FIRST_RECHECK: Micros = Micros::secs(1);

#[derive(Clone, Debug)]
pub(super) struct ClockCheck {
    /// The wall clock minus steady time, as the generator may follow it.
    followed: Micros,
    /// The clocks at the latest check; the store's too, if it has one.
    checked: (Now, Option<Micros>),
    /// The store's clock minus steady time, when it was last believed.
    believed_store: Option<Micros>,
    /// How far the host was ahead of the store before any jump.
    usually_ahead_by: Micros,
    /// Steady time when the clocks began to disagree, or a jump began to wait.
    doubt_since: Option<Micros>,
    /// Whether the node's floor was over a term ahead of the clock.
    started_ahead: bool,
}

impl ClockCheck {
    pub(super) fn new(now: Now) -> Self {
        Self {
            followed: now.wall_minus_steady(),
            checked: (now, None),
            believed_store: None,
            usually_ahead_by: Micros::ZERO,
            doubt_since: None,
            started_ahead: false,
        }
    }

    /// Compares the host's clocks with the store's clock, and follows a jump of the host's clock if the
    /// jump is believable. Returns whether time has passed in which this process did not run, as for a
    /// restored snapshot.
    pub(super) fn check(&mut self, now: Now, store: Option<Micros>) -> bool {
        let (then, store_then) = std::mem::replace(&mut self.checked, (now, store));
        let since = self.doubt_since.unwrap_or(now.steady);
        let follow = match store {
            Some(store) if now.has_jumped(self.followed) => {
                now.wall - store <= self.usually_ahead_by + JUMP_SLACK
            }
            Some(store) => {
                self.usually_ahead_by =
                    (now.wall - store).clamp(Micros::ZERO, LARGEST_DISAGREEMENT);
                true
            }
            None => {
                !now.has_jumped(self.followed)
                    || now.jump_is_wanted
                    || now.steady - since >= LONGEST_DOUBT
            }
        };
        if follow {
            self.followed = now.wall_minus_steady();
        }
        if let Some(store) = self.credible_store_time(self.trusted(now)) {
            self.believed_store = Some(store - self.checked.0.steady);
        }
        self.doubt_since = (!follow || self.disagreement().is_some()).then_some(since);
        // The store's clock shows that only the host's has jumped, unless it agrees or has jumped too.
        let store_jump = store.zip(store_then).map(|(a, b)| a - b - (now.steady - then.steady));
        now.wall_minus_steady() > then.wall_minus_steady() + LEAST_RESTORE
            && (follow || store_jump.is_none_or(|jump| jump > LEAST_RESTORE))
    }

    /// `now`, without a forward jump that has not been followed.
    pub(super) fn trusted(&self, now: Now) -> Now {
        now.without_jump(self.followed)
    }

    /// The lease up to `ceiling`, for the clocks as they were at the latest check.
    pub(super) fn grant(&self, ceiling: Micros) -> Grant {
        let (seen, trusted) = (self.checked.0, self.trusted(self.checked.0));
        Grant {
            ceiling,
            wall_minus_steady: trusted.wall_minus_steady(),
            jump_limit: seen.wall_minus_steady() + LEAST_RESTORE,
        }
    }

    /// The time that a lease is counted from: the later clock, so that it looks held by both.
    pub(super) fn lease_time(&self, now: Now) -> Micros {
        self.credible_store_time(now).map_or(now.wall, |store| store.max(now.wall))
    }

    /// The store's time at `now`, or the host's if the store has no clock.
    pub(super) fn store_time(&self, now: Now) -> Micros {
        let (then, store) = self.checked;
        store.map_or(now.wall, |store| store + (now.steady - then.steady))
    }

    /// Steady time at the latest check.
    pub(super) fn checked_at(&self) -> Micros {
        self.checked.0.steady
    }

    /// The store's time at `now`, unless it is far ahead of the generator and of its own past.
    fn credible_store_time(&self, now: Now) -> Option<Micros> {
        let store = self.checked.1.map(|_| self.store_time(now))?;
        let expected = self.believed_store.map_or(Micros::MIN, |store| store + now.steady);
        (store <= now.wall.max(now.reached).max(expected) + LARGEST_DISAGREEMENT).then_some(store)
    }

    /// Fails if the host's clock is far ahead of the store's clock. A new holder has no earlier readings to
    /// show which clock is wrong. If the host's clock is the wrong one, each node that the host leases is
    /// useless to others for as long as that clock is ahead.
    pub(super) fn admit_newcomer(&self, now: Now) -> Result<(), Error> {
        match self.checked.1.map(|store| now.wall - store) {
            Some(ahead_by) if ahead_by > LARGEST_DISAGREEMENT => Err(disagreement_error(ahead_by)),
            _ => Ok(()),
        }
    }

    pub(super) fn note_start(&mut self, floor: Micros, now: Now, term: Micros) {
        self.started_ahead = floor - now.wall > term;
    }

    /// How long until the clocks should be compared again.
    pub(super) fn time_to_check(&self, now: Now) -> Micros {
        let (last, store) = self.checked;
        let jump = now.wall_minus_steady() - last.wall_minus_steady();
        if jump.0.saturating_abs() > LEAST_JUMP.0 {
            return Micros::ZERO;
        }
        match self.doubt_since {
            None => Micros::MAX,
            Some(_) if store.is_none() && now.jump_is_wanted => Micros::ZERO,
            Some(since) => last.steady + FIRST_RECHECK.max(last.steady - since) - now.steady,
        }
    }

    /// How far the host was ahead of the store at the latest check, if that is a fault.
    fn disagreement(&self) -> Option<Micros> {
        let (now, store) = self.checked;
        let ahead_by = now.wall - store?;
        (now.has_jumped(self.followed) || ahead_by.0.saturating_abs() > LARGEST_DISAGREEMENT.0)
            .then_some(ahead_by)
    }

    pub(super) fn warning(&self, now: Now, term: Micros) -> Option<Error> {
        let ahead = now.reached - now.wall;
        let started_ahead = (self.started_ahead && ahead > term).then(|| {
            let message = format!(
                "timestamps are {} s ahead of this host's clock, because an earlier holder of the \
                 node got that far; IDs stay unique, and the gap closes by a quarter of a second \
                 each second. Check that this host's clock is right",
                ahead.duration().as_secs()
            );
            Error::new(ErrorKind::ClockAhead, message)
        });
        self.disagreement().map(disagreement_error).or(started_ahead)
    }
}

fn disagreement_error(host_ahead_by: Micros) -> Error {
    let secs = host_ahead_by.0.unsigned_abs().div_ceil(1_000) / 1_000;
    let (ahead, behind) = if host_ahead_by > Micros::ZERO {
        ("this host", "the store")
    } else {
        ("the store", "this host")
    };
    let message = format!(
        "{ahead}'s clock is {secs} s ahead of {behind}'s; correct whichever clock is wrong"
    );
    Error::new(ErrorKind::ClockAhead, message)
}
