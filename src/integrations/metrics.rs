//! A generator's status, through the `metrics` crate.

use crate::generator::Generator;

/// Each version of the crate has a recorder of its own.
macro_rules! in_each_version {
    ($describe:ident, $metric:ident, $set:ident, $name:expr, $help:expr, $labels:expr, $value:expr) => {
        #[cfg(feature = "metrics")]
        {
            metrics::$describe!($name, $help);
            metrics::$metric!($name, $labels).$set($value);
        }
        #[cfg(feature = "metrics-024")]
        {
            metrics_024::$describe!($name, $help);
            metrics_024::$metric!($name, $labels).$set($value);
        }
    };
}

impl Generator {
    /// Gives the [status](Self::status) to the recorder of the `metrics` crate, with the label
    /// `generator="<name>"`. Call it before each scrape, or on a timer.
    ///
    /// The feature `metrics` is for version 0.25 of that crate, and `metrics-024` for 0.24. With
    /// the wrong one, nothing is recorded.
    ///
    /// [Run in production](crate::manual::production#metrics-and-alerts) lists the metrics.
    ///
    /// ```
    /// nivis::Generator::without_store(7)?.record_metrics("orders");
    /// # Ok::<(), nivis::Error>(())
    /// ```
    pub fn record_metrics(&self, name: &str) {
        let (status, labels) = (self.status(), [("generator", name.to_owned())]);
        let lease = status.lease_remaining().map(|left| left.as_secs_f64());
        for (name, value, help) in [
            ("nivis_ready", Some(f64::from(status.is_ready())), "1 if IDs can be made"),
            ("nivis_node", Some(status.node() as f64), "The node id"),
            ("nivis_lease_remaining_seconds", lease, "How long IDs can be made without the store"),
            (
                "nivis_store_error",
                Some(status.store_error().is_some().into()),
                "1 if the latest contact with the store failed or gave a warning",
            ),
            (
                "nivis_clock_offset_seconds",
                Some(status.clock_offset().as_secs_f64()),
                "How much of a clock rollback is still to be repaid",
            ),
            (
                "nivis_skew_seconds",
                Some(status.skew_millis() as f64 / 1000.0),
                "The next ID's timestamp minus the wall clock",
            ),
        ] {
            if let Some(value) = value {
                in_each_version!(describe_gauge, gauge, set, name, help, &labels, value);
            }
        }
        for (name, count, help) in [
            ("nivis_claims_total", status.claims(), "Times that a node was claimed"),
            (
                "nivis_lost_leases_total",
                status.lost_leases(),
                "Times that another holder got the node",
            ),
            (
                "nivis_lost_records_total",
                status.lost_records(),
                "Times that the store had lost the record",
            ),
            (
                "nivis_failed_renewals_total",
                status.failed_renewals(),
                "Failed tries to claim or renew",
            ),
            ("nivis_clock_steps_total", status.clock_steps(), "Jumps of the wall clock"),
            (
                "nivis_full_tick_waits_total",
                status.full_tick_waits(),
                "Calls that waited for a tick",
            ),
        ] {
            in_each_version!(describe_counter, counter, absolute, name, help, &labels, count);
        }
    }
}
