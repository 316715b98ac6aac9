//! `nivis layout --sql postgres --node N`: the script that installs `nivis_next_id()`.
//!
//! What it installs is stored data. A change to what the sequences mean, or to where they are, needs
//! a new version in the script's marker, and a script that takes over from the earlier ones.
//! Version 1 kept them in the functions' schema, where version 2 leaves them.
//!
//! The script has no `%`, `?` or brace, which migration tools take for parameters.

use std::time::{Duration, SystemTime};

use nivis::{Field, Layout};

use super::{fill, functions, micros};
use crate::args::Dialect;
use crate::failure::Failure;
use crate::output::utc;

/// The lift until it is first raised. It makes values negative, so the first call must raise it.
const NO_LIFT: i64 = -(1 << 62);
/// How many values may be drawn and not yet returned before an ID can be ahead of the clock.
/// A session has one at most, and few servers allow this many sessions.
const MOST_PENDING: u64 = 1024;
/// Up to this tick, a call that must wait reads the clock in a loop. It is the longest tick of a
/// preset that has not ended.
const SHORT_TICK: Duration = Duration::from_millis(10);
/// The template writes these in braces, to mean PostgreSQL's own whatever the `search_path`.
const OPERATORS: [&str; 11] = ["+", "-", "*", "/", "=", "<", "<<", ">>", "&", "|", "#"];

/// What both functions of the template say. Calling a function instead would cost too much.
const SHARED: [(&str, &str); 7] = [
    // Microseconds since the epoch. `extract` would take a slow detour through `numeric`.
    (
        "{clock}",
        "(pg_catalog.date_part('epoch', pg_catalog.clock_timestamp()) {*} 1000000::double precision)::bigint {-} {epoch}",
    ),
    // The next value is in the tick `now`, and has the low bits of the refused one, so remainders
    // stay even. That raises the lift by 1 at least, as the lock's key requires. Other calls sleep
    // on the lock, and not in `pg_sleep`, which a clock rollback makes longer by its own length.
    (
        "{raise_lift}",
        "lift := CASE WHEN pg_catalog.pg_advisory_xact_lock(lift {#} ({salt})::bigint) IS NOT NULL \
         AND lift {=} {lift} THEN pg_catalog.setval({lift_name}, \
         (now {<<} {seq_bits}) {+} (value {&} {carried}::bigint) {-} (value {-} lift) {-} 1::bigint) END;",
    ),
    ("{lift}", "coalesce(pg_catalog.pg_sequence_last_value({lift_name}), {no_lift})"),
    // The bodies are strings, into which the script puts these.
    ("{salt}", "$body$ || salt || $body$"),
    ("{count_name}", "$body$ || quote_literal(sequences[1]) || $body$"),
    ("{lift_name}", "$body$ || quote_literal(sequences[2]) || $body$"),
    ("{tick_name}", "$body$ || quote_literal(sequences[3]) || $body$"),
];

/// `reserve` is called once the arguments have been checked, and says from when the node is safe.
pub fn script(
    dialect: Dialect,
    layout: &Layout,
    node: u64,
    reserve: impl FnOnce() -> Result<SystemTime, Failure>,
) -> Result<String, Failure> {
    let refuse = |reason: &str| Err(Failure::Usage(reason.into()));
    match dialect {
        Dialect::Postgres => {}
        Dialect::Mysql => {
            return refuse(
                "--node needs --sql postgres: MySQL allows no stored function as a column's default",
            );
        }
        _ => return refuse("--node needs --sql postgres: only PostgreSQL can make IDs"),
    }
    let [time, seq] = ["time", "seq"].map(|name| {
        layout.fields().find(|field| field.name() == name).expect("every layout has both")
    });
    if seq.shift() > time.shift() {
        return refuse(
            "IDs would not increase in a layout with seq above time; it can only decode",
        );
    }
    let (epoch, end) = (layout.epoch(), layout.ends_at());
    if end <= SystemTime::now() {
        return refuse(&format!("the layout ended at {}; it can only decode", utc(end)));
    }
    let (tick, per_tick) = (layout.tick().as_micros(), layout.ids_per_tick());
    let mut placed_seq = format!("(value {{&}} {}::bigint)", per_tick - 1);
    if seq.shift() > 0 {
        placed_seq = format!("({placed_seq} {{<<}} {})", seq.shift());
    }
    let mask = |field: Field| ((1_u64 << field.bits()) - 1) << field.shift();
    let decoders = functions(dialect, layout)
        .replace("(id bigint)", "(id bigint DEFAULT NULL)")
        .replace("(moment timestamptz)", "(moment timestamptz DEFAULT NULL)");
    let values = [
        ("{layout}", layout.to_string()),
        ("{node}", node.to_string()),
        ("{node_bits}", layout.compose(epoch, node, 0)?.to_string()),
        ("{node_mask}", (!(mask(time) | mask(seq)) as i64).to_string()),
        ("{epoch}", micros(epoch).to_string()),
        ("{starts_at}", utc(epoch).to_string()),
        ("{ends_at}", utc(end).to_string()),
        ("{tick}", tick.to_string()),
        ("{slow_tick}", (tick * 4).div_ceil(3).to_string()),
        ("{is_long_tick}", (layout.tick() > SHORT_TICK).to_string()),
        ("{ticks}", ((micros(end) - micros(epoch)) / tick).to_string()),
        ("{most_ticks}", MOST_PENDING.div_ceil(per_tick).to_string()),
        ("{time_shift}", time.shift().to_string()),
        ("{seq}", placed_seq),
        ("{seq_bits}", seq.bits().to_string()),
        // A tick starts in its first quarter, as a generator's does, but `id % 16` needs four bits.
        ("{carried}", ((per_tick / 4).max(per_tick.min(16)) - 1).to_string()),
        ("{no_lift}", NO_LIFT.to_string()),
        ("{decoders}", decoders),
        ("{safe_from}", utc(reserve()?)),
    ];
    let template = fill(include_str!("next_id.sql"), &SHARED);
    Ok(OPERATORS.iter().fold(fill(&template, &values), |sql, operator| {
        sql.replace(&format!("{{{operator}}}"), &format!("OPERATOR(pg_catalog.{operator})"))
    }))
}
