//! How long a call may take, how soon a call is tried again, and when to give up. This file reads no clock.
//!
//! **A slow server gets fewer calls, and more time for each.** A call that is cut off is work that
//! the server has done for nothing, so a crowd with a fixed time limit can keep it from ever answering.

use std::time::Duration;

use crate::store::Store;

/// The first pause after a failure. It doubles with each further one.
const FIRST_RETRY: Duration = Duration::from_millis(25);
/// The first pause after another writer was first: about one round trip.
const FIRST_RETRY_AFTER_A_RACE: Duration = Duration::from_millis(2);
/// The longest pause between tries while callers wait for them.
const LONGEST_URGENT_RETRY: Duration = Duration::from_secs(1);
/// The longest pause between tries while much of the lease is left, or the server is slow.
const LONGEST_RETRY: Duration = Duration::from_secs(10);
/// A time limit that the user has not fixed grows up to this. It is about twice what 400 claims
/// need of a server that shares one core with them.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(32);
/// A store that fails is tried again for this long: enough for an election or a dropped packet.
const RETRY_TIME: Duration = Duration::from_millis(1500);
/// A server that is slow or busy, as when a whole fleet starts, is tried again for this long. The last of
/// 400 claims needs a minute or more of a server that answers once in 6 ms.
const RETRY_TIME_WHEN_BUSY: Duration = Duration::from_secs(100);
const RETRY_TIME_WHEN_BUSY_WITH_A_FIXED_LIMIT: Duration = Duration::from_secs(20);

#[derive(Debug)]
pub(super) struct Pace {
    /// The time limit of the next call, and the least and most that it can be.
    timeout: Duration,
    shortest_timeout: Duration,
    longest_timeout: Duration,
    retry_time_when_busy: Duration,
    /// Contacts in a row that failed, and that lost a race.
    failures: u32,
    lost_races: u32,
    /// Set if the latest failure came from a slow or busy server: the pause that this server needs.
    busy: Option<Duration>,
}

impl Pace {
    pub(super) fn new(store: &Store) -> Self {
        let timeout = store.call_timeout();
        let (longest_timeout, retry_time_when_busy) = match store.has_fixed_timeout() {
            true => (timeout, store.stretched(RETRY_TIME_WHEN_BUSY_WITH_A_FIXED_LIMIT)),
            false => (LONGEST_TIMEOUT, RETRY_TIME_WHEN_BUSY),
        };
        Self {
            timeout,
            shortest_timeout: timeout,
            longest_timeout,
            retry_time_when_busy,
            failures: 0,
            lost_races: 0,
            busy: None,
        }
    }

    pub(super) fn timeout(&self) -> Duration {
        self.timeout
    }

    /// Limits the time of a call to a small part of the term, so that one lost call cannot use up the
    /// lease.
    pub(super) fn fit_into(&mut self, term: Duration) {
        self.longest_timeout = self.longest_timeout.min((term / 8).max(self.timeout));
    }

    /// A contact was answered, and took this long.
    pub(super) fn answered(&mut self, took: Duration) {
        (self.failures, self.busy) = (0, None);
        if took < self.timeout / 8 {
            self.timeout = self.shortest_timeout.max(self.timeout / 2);
        } else if took > self.timeout / 2 {
            // A store that is far away must not miss the limit by chance, while calls wait for it.
            self.timeout = self.longest_timeout.min(2 * self.timeout);
        }
    }

    pub(super) fn failed(&mut self, took: Duration, is_busy: bool) {
        let timed_out = took >= self.timeout;
        // A refusal is work for the server too. If refusals come slowly, the crowd's own tries keep the
        // server busy.
        let rest = if timed_out { took } else { 4 * took };
        (self.failures, self.busy) = (self.failures.saturating_add(1), is_busy.then_some(rest));
        if is_busy && timed_out {
            self.timeout = self.longest_timeout.min(2 * self.timeout);
        }
    }

    /// Counts a lost race, and returns how many races were lost in a row.
    pub(super) fn lost_a_race(&mut self) -> u32 {
        self.lost_races = self.lost_races.saturating_add(1);
        self.lost_races
    }

    pub(super) fn reached_the_goal(&mut self) {
        self.lost_races = 0;
    }

    /// For how long failures like the latest one are worth another try.
    pub(super) fn retry_time(&self) -> Duration {
        if self.busy.is_some() { self.retry_time_when_busy } else { RETRY_TIME }
    }

    /// The pause after a failure, with this much of the lease left.
    pub(super) fn pause_after_failure(&self, lease_left: Duration, random: u8) -> Duration {
        let longest = (lease_left / 8).clamp(LONGEST_URGENT_RETRY, LONGEST_RETRY);
        // A fixed time limit or a short term is the user's wish for quick tries.
        let may_rest = self.longest_timeout > self.shortest_timeout;
        let slow = self.busy.filter(|_| may_rest).unwrap_or_default();
        // A short lease must have room for several tries.
        let slow = if lease_left.is_zero() { slow } else { slow.min(lease_left / 4) };
        spread(
            doubled(FIRST_RETRY, self.failures).min(longest).max(slow.min(LONGEST_RETRY)),
            random,
        )
    }

    pub(super) fn pause_after_lost_race(&self, random: u8) -> Duration {
        spread(doubled(FIRST_RETRY_AFTER_A_RACE, self.lost_races).min(LONGEST_URGENT_RETRY), random)
    }
}

fn doubled(first: Duration, count: u32) -> Duration {
    first.saturating_mul(2_u32.saturating_pow(count.saturating_sub(1)))
}

/// Half of a pause is random, which spreads a crowd.
fn spread(pause: Duration, random: u8) -> Duration {
    pause / 2 + pause / 2 * u32::from(random) / 255
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The time limit and the longest pause, in milliseconds, after each call that is not answered.
    fn unanswered<const N: usize>(pace: &mut Pace) -> [(u128, u128); N] {
        [(); N].map(|()| {
            pace.failed(pace.timeout(), true);
            (pace.timeout().as_millis(), pace.pause_after_failure(Duration::ZERO, 255).as_millis())
        })
    }

    #[test]
    fn a_slow_server_gets_more_time_and_longer_pauses_until_it_is_quick_again() {
        let mut pace = Pace::new(&Store::dir("/unused"));
        let expected =
            [(4000, 2000), (8000, 4000), (16_000, 8000), (32_000, 10_000), (32_000, 10_000)];
        assert_eq!(unanswered(&mut pace), expected);
        pace.answered(Duration::from_secs(4));
        assert_eq!(pace.timeout().as_secs(), 32);
        (0..9).for_each(|_| pace.answered(Duration::ZERO));
        assert_eq!(pace.timeout().as_secs(), 2);
        pace.answered(Duration::from_millis(1500));
        assert_eq!(pace.timeout().as_secs(), 4);
    }

    #[test]
    fn a_server_that_refuses_slowly_gets_a_longer_rest_than_one_that_refuses_at_once() {
        let pauses = [1, 1500].map(|took| {
            let mut pace = Pace::new(&Store::dir("/unused"));
            pace.failed(Duration::from_millis(took), true);
            pace.pause_after_failure(Duration::ZERO, 255).as_millis()
        });
        assert_eq!(pauses, [25, 6000]);
    }

    #[test]
    fn the_limit_does_not_grow_if_the_user_gave_it_or_the_term_is_short() {
        let fixed = Pace::new(&Store::dir("/unused").timeout(Duration::from_secs(2)));
        let mut short = Pace::new(&Store::dir("/unused"));
        short.fit_into(Duration::from_secs(10));
        for mut pace in [fixed, short] {
            assert_eq!(unanswered(&mut pace), [(2000, 25), (2000, 50), (2000, 100)]);
        }
    }
}
