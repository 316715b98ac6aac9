//! Finding a parameter that a wrong mark has made a piece of another part, as in `/shop&password=x`.
//!
//! Messages show most parts, and servers repeat them, so a password there would be printed. And a
//! TLS setting there would have no effect.

use super::malformed;
use crate::error::Error;

/// The hosts or the path, as they are written.
pub(super) fn check_place(text: &str) -> Result<(), Error> {
    let is_mark = |c: char| "=&;#".contains(c) || c.is_whitespace();
    refuse_if(text.contains(is_mark) || has_a_password(&lenient_unescape(text)))
}

/// The value of a parameter, as it is written.
pub(super) fn check_value(name: &str, text: &str) -> Result<(), Error> {
    if name.ends_with("password") {
        return Ok(());
    }
    // libpq's `options` are a list of settings themselves.
    let is_mark = |c: char| "?;#".contains(c) || (name != "options" && ", \t\n".contains(c));
    let has_a_parameter = text.split_once(is_mark).is_some_and(|(_, rest)| rest.contains('='));
    refuse_if(has_a_parameter || has_a_password(&lenient_unescape(text)))
}

/// A part that may have any mark: the login, or the path of a directory.
pub(super) fn check_text(text: &str) -> Result<(), Error> {
    refuse_if(has_a_password(text))
}

/// Also for a value that is ignored, and so need not be well-formed.
fn lenient_unescape(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// Whether it has `password=` or the like, or a whole URL with a login.
fn has_a_password(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    let names_one = |(end, _)| {
        let before: &str = &text[..end];
        let name =
            before.trim_end().rsplit(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
        name.ends_with("password") || ["pass", "passwd", "pwd"].contains(&name)
    };
    text.match_indices('=').any(names_one)
        || text.split_once("://").is_some_and(|(_, rest)| rest.contains('@'))
}

fn refuse_if(has_slipped: bool) -> Result<(), Error> {
    if has_slipped {
        return Err(malformed(
            "seems to have a parameter or a password inside another part; write parameters as \
             ?a=1&b=2, and write = & ; # and a space in a name as %3D %26 %3B %23 and %20",
        ));
    }
    Ok(())
}
