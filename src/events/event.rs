//! One event, as a listener and the `tracing` feature get it.

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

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
pub struct Event<'a> {
    level: EventLevel,
    name: &'static str,
    message: &'static str,
    fields: &'a [(&'static str, String)],
}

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

impl Event<'_> {
    /// The event's name, such as `claimed`. Names never change.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// How much the event matters.
    pub fn level(&self) -> EventLevel {
        self.level
    }

    /// A short sentence for people.
    pub fn message(&self) -> &'static str {
        self.message
    }

    /// Each field's name and text.
    pub fn fields(&self) -> Vec<(&'static str, String)> {
        self.fields.to_vec()
    }
}

/// Tells a listener and `tracing` of one event. This is a macro because `tracing` needs a call of its own
/// for each event. `tracing` gets the first list of fields as values, and the second list as texts.
macro_rules! tell {
    ($listener:expr, $level:ident $macro:ident $name:literal $message:literal
        [$($field:ident = $value:expr),*] [$($shown:ident = $text:expr),*]) => {{
        #[cfg(feature = "tracing")]
        tracing::$macro!(
            name: $name, target: "nivis", { $($field = $value,)* $($shown = %$text,)* event = $name }, $message
        );
        $listener.call($crate::events::EventLevel::$level, $name, $message, &[
            $((stringify!($field), &$value),)* $((stringify!($shown), &$text),)*
        ]);
    }};
}
pub(super) use tell;

type Callback = dyn Fn(&Event<'_>) + Send + Sync;

/// The user's function, if there is one. No state of nivis is half changed while that function runs.
#[derive(Default)]
pub(crate) struct Listener(Option<AssertUnwindSafe<Arc<Callback>>>);

impl Listener {
    pub(crate) fn new(callback: impl Fn(&Event<'_>) + Send + Sync + 'static) -> Self {
        Self(Some(AssertUnwindSafe(Arc::new(callback))))
    }

    pub(super) fn call(
        &self,
        level: EventLevel,
        name: &'static str,
        message: &'static str,
        fields: &[(&'static str, &dyn fmt::Display)],
    ) {
        if let Some(callback) = &self.0 {
            let fields: Vec<_> =
                fields.iter().map(|&(name, value)| (name, value.to_string())).collect();
            callback(&Event { level, name, message, fields: &fields });
        }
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
