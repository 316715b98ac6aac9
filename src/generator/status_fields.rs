//! A status as a list, for whatever shows all of it.

use std::time::Duration;

use super::status::Status;

/// One figure of a [`Status`], from [`Status::fields`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StatusField {
    /// As the method of `Status` is named, without `is_` or a unit.
    pub name: &'static str,
    /// What it means, in one line.
    pub help: &'static str,
    /// Its value.
    pub value: StatusValue,
}

/// The value of a [`StatusField`].
#[derive(Clone, Debug, PartialEq)]
pub enum StatusValue {
    /// Yes or no.
    Flag(bool),
    /// A number that can rise and fall.
    Number(u64),
    /// A count that only rises.
    Count(u64),
    /// A length of time, which may be negative; `None` if it does not apply.
    Seconds(Option<f64>),
    /// A message, if there is one.
    Text(Option<String>),
}

impl Status {
    /// Each figure with its name and meaning, for a log, a status page or another language.
    ///
    /// ```
    /// for field in nivis::Generator::without_store(7)?.status().fields() {
    ///     println!("{}: {:?}", field.name, field.value);
    /// }
    /// # Ok::<(), nivis::Error>(())
    /// ```
    pub fn fields(&self) -> impl Iterator<Item = StatusField> + use<> {
        use StatusValue::{Count, Flag, Number, Seconds, Text};
        let seconds = |time: Option<Duration>| Seconds(time.map(|time| time.as_secs_f64()));
        let (error, skew) = (self.store_error().map(ToString::to_string), self.skew_millis());
        [
            ("ready", Flag(self.is_ready()), "Whether IDs can be made"),
            ("node", Number(self.node()), "The node id"),
            ("node_count", Number(self.node_count()), "How many nodes it has"),
            (
                "lease_remaining",
                seconds(self.lease_remaining()),
                "How long IDs can be made without the store",
            ),
            (
                "store_error",
                Text(error),
                "A failure or warning of the latest contact with the store",
            ),
            (
                "clock_offset",
                seconds(Some(self.clock_offset())),
                "How much of a clock rollback is still to be repaid",
            ),
            (
                "skew",
                Seconds(Some(skew as f64 / 1000.0)),
                "The next ID's timestamp minus the wall clock",
            ),
            ("claims", Count(self.claims()), "Times that a node was claimed"),
            ("lost_leases", Count(self.lost_leases()), "Times that another holder got the node"),
            (
                "lost_records",
                Count(self.lost_records()),
                "Times that the store had lost the record",
            ),
            ("failed_renewals", Count(self.failed_renewals()), "Failed tries to claim or renew"),
            ("clock_steps", Count(self.clock_steps()), "Jumps of the wall clock"),
            ("full_tick_waits", Count(self.full_tick_waits()), "Calls that waited for a tick"),
        ]
        .into_iter()
        .map(|(name, value, help)| StatusField { name, help, value })
    }
}
