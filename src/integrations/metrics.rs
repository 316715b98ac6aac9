//! A generator's status, through the `metrics` crate.

use crate::generator::{Generator, StatusField, StatusValue};

/// Each version of the crate has a recorder of its own.
macro_rules! in_each_version {
    ($describe:ident, $metric:ident, $set:ident, $name:expr, $help:expr, $labels:expr, $value:expr) => {
        #[cfg(feature = "metrics")]
        {
            metrics::$describe!($name.clone(), $help);
            metrics::$metric!($name.clone(), $labels).$set($value);
        }
        #[cfg(feature = "metrics-024")]
        {
            metrics_024::$describe!($name.clone(), $help);
            metrics_024::$metric!($name.clone(), $labels).$set($value);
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
        let labels = [("generator", name.to_owned())];
        for StatusField { name, help, value } in self.status().fields() {
            let (unit, value) = match value {
                StatusValue::Count(count) => {
                    let name = format!("nivis_{name}_total");
                    in_each_version!(
                        describe_counter,
                        counter,
                        absolute,
                        name,
                        help,
                        &labels,
                        count
                    );
                    continue;
                }
                StatusValue::Seconds(None) => continue,
                StatusValue::Seconds(Some(seconds)) => ("_seconds", seconds),
                StatusValue::Flag(flag) => ("", flag.into()),
                StatusValue::Number(number) => ("", number as f64),
                StatusValue::Text(text) => ("", text.is_some().into()),
            };
            let name = format!("nivis_{name}{unit}");
            in_each_version!(describe_gauge, gauge, set, name, help, &labels, value);
        }
    }
}
