//! `nivis layout --sql`: `Layout::decode` and `Layout::range` for a database.
//!
//! Each dialect is a template of three parts with a blank line between them: the time of an ID,
//! the first ID of a time, and the node of an ID.

mod next_id;

use std::time::{SystemTime, UNIX_EPOCH};

pub use next_id::script as next_id;
use nivis::{Field, Layout};

use crate::args::Dialect;

pub fn decoders(dialect: Dialect, layout: &Layout) -> String {
    format!("-- For the layout {layout}\n\n{}\n", functions(dialect, layout))
}

fn functions(dialect: Dialect, layout: &Layout) -> String {
    let template = match dialect {
        Dialect::Postgres => include_str!("postgres.sql"),
        Dialect::Mysql => include_str!("mysql.sql"),
        Dialect::Sqlite => include_str!("sqlite.sql"),
        Dialect::Clickhouse => include_str!("clickhouse.sql"),
    };
    let field = |name| layout.fields().find(|field| field.name() == name);
    let read = |field: Field| {
        let (shift, mask) = (field.shift(), (1_u64 << field.bits()) - 1);
        match dialect {
            Dialect::Clickhouse => {
                format!("bitAnd(bitShiftRight(toInt64(id), {shift}), toInt64({mask}))")
            }
            _ => format!("((id >> {shift}) & {mask})"),
        }
    };
    let node = match (field("datacenter"), field("worker").or(field("node"))) {
        (Some(high), Some(low)) => {
            format!("{} * {} + {}", read(high), 1_u64 << low.bits(), read(low))
        }
        (high, low) => high.or(low).map_or("0".into(), read),
    };
    let (epoch, tick) = (micros(layout.epoch()), layout.tick().as_micros());
    let values = [
        ("{ticks}", field("time").map(read).unwrap_or_default()),
        ("{node}", node),
        ("{epoch}", epoch.to_string()),
        ("{tick}", tick.to_string()),
        ("{round_up}", (tick - 1).to_string()),
        ("{length}", (micros(layout.ends_at()) - epoch).to_string()),
        ("{per_tick}", field("time").map_or(1, |time| 1_u64 << time.shift()).to_string()),
        ("{max}", i64::MAX.to_string()),
    ];
    let sql = fill(template, &values);
    let mut parts: Vec<_> = sql.trim_end().split("\n\n").map(str::to_owned).collect();
    if let Err(error) = layout.range(UNIX_EPOCH..UNIX_EPOCH) {
        // Some tools end a statement at any semicolon, even in a comment.
        let reason = error.to_string().replace(';', ",");
        parts[1] = format!("-- There is no nivis_first_id: {reason}.");
    }
    parts.join("\n\n")
}

fn fill(template: &str, values: &[(&str, impl AsRef<str>)]) -> String {
    values.iter().fold(template.to_owned(), |sql, (name, value)| sql.replace(name, value.as_ref()))
}

fn micros(time: SystemTime) -> u128 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_micros()
}
