//! libpq's password file: lines of `host:port:database:user:password`, where `*` matches anything
//! and `\` escapes the next character.
//!
//! No library call reads this file as libpq does. tokio-postgres does not read the file, and sqlx keeps its
//! reader private. The crate postgres_secrets refuses lines that libpq accepts, and ignores the file's mode.

use std::path::PathBuf;
use std::{env, fs};

use super::file;

/// The password of the first line that matches. As in libpq, a file that is missing, or that
/// others may read, has none.
pub(super) fn look_up(named: Option<&str>, wanted: [&str; 4]) -> Option<String> {
    let path = named.map(PathBuf::from).or_else(|| env::var_os("PGPASSFILE").map(Into::into));
    let path = path.or_else(|| file::of_libpq(".pgpass", "pgpass.conf"))?;
    if file::is_open_to_others(&fs::metadata(&path).ok()?) {
        return None;
    }
    password_in(&fs::read_to_string(path).ok()?, wanted)
}

fn password_in(text: &str, wanted: [&str; 4]) -> Option<String> {
    let lines = text.trim_start_matches('\u{feff}').lines().filter(|line| !line.starts_with('#'));
    lines.map(fields).find_map(|fields| {
        let matches =
            fields.iter().zip(wanted).all(|(field, value)| field == "*" || field == value);
        fields.into_iter().nth(4).filter(|_| matches)
    })
}

fn fields(line: &str) -> Vec<String> {
    let (mut fields, mut field, mut chars) = (Vec::new(), String::new(), line.chars());
    while let Some(c) = chars.next() {
        match c {
            ':' => fields.push(std::mem::take(&mut field)),
            '\\' => field.push(chars.next().unwrap_or(c)),
            _ => field.push(c),
        }
    }
    fields.push(field);
    fields
}

#[test]
fn the_first_line_that_matches_gives_the_password() {
    let text =
        "#*:*:*:*:no\r\nshort:line\r\ndb:1:*:bob:no\r\n\\:\\:1:*:*:app:a\\:b\\\\\r\n*:*:*:*:rest";
    assert_eq!(password_in(text, ["::1", "1", "shop", "app"]).unwrap(), "a:b\\");
    assert_eq!(password_in(text, ["db", "1", "shop", "app"]).unwrap(), "rest");
    assert_eq!(password_in("db:1:*:*", ["db", "1", "shop", "app"]), None);
}
