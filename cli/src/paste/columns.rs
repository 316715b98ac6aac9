//! Tables: a header says where a row's cells end, and what each holds.

#[derive(Default)]
pub struct Columns {
    /// The delimiter and the headings of the latest line that looked like a header.
    header: Option<(char, Vec<String>)>,
}

impl Columns {
    /// Takes the line as the header of what follows, if it looks like one.
    pub fn learn(&mut self, line: &str) {
        let has_number = line
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .any(|word| word.starts_with(|c: char| c.is_ascii_digit()));
        let delimiter =
            ['|', '\t', ';', ','].into_iter().find(|&delimiter| line.contains(delimiter));
        // A colon or a brace makes it JSON or a log line.
        if let Some(delimiter) =
            delimiter.filter(|_| !has_number && !line.contains([':', '{', '}', '=']))
        {
            let headings: Vec<_> =
                split(line, delimiter).map(|heading| heading.trim().to_owned()).collect();
            // Not one quoted phrase, a rule of dashes, or a row that happens to have no number.
            let is_row = self.header.as_ref().is_some_and(|(_, old)| {
                old.len() == headings.len() && headings.iter().any(String::is_empty)
            });
            if headings.len() > 1 && line.contains(char::is_alphabetic) && !is_row {
                self.header = Some((delimiter, headings));
            }
        }
    }

    /// The line's cells under their headings; or, if it is not a row of the table, all of it.
    pub fn cells<'a>(&'a self, line: &'a str) -> Vec<(Option<&'a str>, &'a str)> {
        match &self.header {
            Some((delimiter, headings)) if split(line, *delimiter).count() == headings.len() => {
                headings
                    .iter()
                    .map(|heading| Some(heading.as_str()))
                    .zip(split(line, *delimiter))
                    .collect()
            }
            _ => vec![(None, line)],
        }
    }
}

/// Splits outside double quotes.
fn split(line: &str, delimiter: char) -> impl Iterator<Item = &str> {
    let mut quoted = false;
    line.split(move |c| {
        quoted ^= c == '"';
        c == delimiter && !quoted
    })
}
