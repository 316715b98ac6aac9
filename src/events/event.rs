//! One event, as a listener and the `tracing` feature get it.

use std::fmt;
use std::ops::Range;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use crate::error::Error;
use crate::time::{Micros, Rfc3339};

/// Something that has happened to a generator; see [`Builder::on_event`](crate::Builder::on_event)
/// for an example. The names and the fields will not change; the messages may.
///
/// | Name | Level | Fields |
/// |---|---|---|
/// | `claimed`, `released` | info | `namespace`, `holder`, `node`, `node_count`, `floor`, `ceiling` |
/// | `renewed` | debug | the same |
/// | `lost`, `record_lost` | warn | the same |
/// | `renewal_failed` | warn | `namespace`, `holder`, `error` |
/// | `warning` | warn | `namespace`, `holder`, `warning` |
/// | `clock_step` | warn | `step_ms`. Without a store, a jump is noticed when `status()` is called. |
#[derive(Debug)]
pub struct Event<'a>(Kind<'a>);

/// How much an [`Event`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum EventLevel {
    /// It happens all the time.
    Debug,
    /// A node was claimed or released.
    Info,
    /// A person may need to look.
    Warn,
}

/// Who holds which node, and for which timestamps.
#[derive(Clone, Debug, Default)]
pub(crate) struct LeaseInfo {
    pub(crate) namespace: String,
    pub(crate) holder: String,
    pub(crate) node_count: u64,
    pub(crate) node: u64,
    pub(crate) window: Range<Micros>,
    pub(crate) listener: Listener,
}

/// Declares each event once, for [`Event`] and for `tracing`.
macro_rules! events {
    ($($kind:ident($($part:ident: $type:ty),*) => $level:ident $macro:ident $name:literal $message:literal
        [$($field:ident = $value:expr),*] [$($shown:ident = $text:expr),*];)*) => {
        #[derive(Clone, Copy, Debug)]
        pub(super) enum Kind<'a> {
            $($kind($($type),*),)*
        }

        impl Event<'_> {
            /// Its name, such as `claimed`. Names never change.
            pub fn name(&self) -> &'static str {
                match self.0 { $(Kind::$kind(..) => $name,)* }
            }

            /// How much it matters.
            pub fn level(&self) -> EventLevel {
                match self.0 { $(Kind::$kind(..) => EventLevel::$level,)* }
            }

            /// A short sentence for people.
            pub fn message(&self) -> &'static str {
                match self.0 { $(Kind::$kind(..) => $message,)* }
            }

            /// Each field's name and text.
            pub fn fields(&self) -> Vec<(&'static str, String)> {
                match self.0 {
                    $(Kind::$kind($($part),*) => vec![
                        $((stringify!($field), $value.to_string()),)*
                        $((stringify!($shown), $text.to_string()),)*
                    ],)*
                }
            }

            #[cfg(feature = "tracing")]
            fn trace(&self) {
                match self.0 {
                    $(Kind::$kind($($part),*) => tracing::$macro!(
                        name: $name, target: "nivis",
                        { $($field = $value,)* $($shown = %$text,)* event = $name }, $message
                    ),)*
                }
            }
        }
    };
}

/// Adds the fields that all events about a lease's window have.
macro_rules! with_leases {
    ([$($kind:ident => $level:ident $macro:ident $name:literal $message:literal;)*] $($others:tt)*) => {
        events! {
            $($kind(it: &'a LeaseInfo) => $level $macro $name $message
                [namespace = it.namespace, node = it.node, node_count = it.node_count, holder = it.holder]
                [floor = Rfc3339(it.window.start), ceiling = Rfc3339(it.window.end)];)*
            $($others)*
        }
    };
}

with_leases! {
    [Claimed => Info info "claimed" "claimed a node";
    Renewed => Debug debug "renewed" "renewed a lease";
    Lost => Warn warn "lost" "lost a node";
    RecordLost => Warn warn "record_lost" "the store had lost the record of a lease";
    Released => Info info "released" "released a node";]
    RenewalFailed(it: &'a LeaseInfo, error: &'a Error) => Warn warn "renewal_failed"
        "the lease could not be claimed or renewed"
        [namespace = it.namespace, holder = it.holder] [error = error];
    Warning(it: &'a LeaseInfo, warning: &'a Error) => Warn warn "warning"
        "the lease works, but something needs attention"
        [namespace = it.namespace, holder = it.holder] [warning = warning];
    ClockStep(jump: Micros) => Warn warn "clock_step" "the wall clock was stepped"
        [step_ms = jump.as_millis()] [];
}

type Callback = dyn Fn(&Event<'_>) + Send + Sync;

/// The user's function, if there is one. Nothing of ours is half changed while it runs.
#[derive(Default)]
pub(crate) struct Listener(Option<AssertUnwindSafe<Arc<Callback>>>);

impl Listener {
    pub(crate) fn new(callback: impl Fn(&Event<'_>) + Send + Sync + 'static) -> Self {
        Self(Some(AssertUnwindSafe(Arc::new(callback))))
    }

    pub(super) fn tell(&self, kind: Kind<'_>) {
        let event = Event(kind);
        #[cfg(feature = "tracing")]
        event.trace();
        self.0.iter().for_each(|callback| callback(&event));
    }
}

impl Clone for Listener {
    fn clone(&self) -> Self {
        Self(self.0.as_ref().map(|callback| AssertUnwindSafe(callback.0.clone())))
    }
}

impl fmt::Debug for Listener {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Listener").finish_non_exhaustive()
    }
}
