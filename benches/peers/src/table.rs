//! Markdown output.

pub fn header<S: AsRef<str>>(title: &str, columns: impl IntoIterator<Item = S>) {
    let columns: Vec<_> = columns.into_iter().collect();
    println!("\n### {title}\n");
    row(&columns);
    println!("|{}", "---|".repeat(columns.len()));
}

pub fn row<S: AsRef<str>>(cells: impl IntoIterator<Item = S>) {
    println!(
        "|{}",
        cells.into_iter().map(|cell| format!(" {} |", cell.as_ref())).collect::<String>()
    );
}

/// Three significant digits, or all of the whole ones.
pub fn figure(value: f64) -> String {
    let decimals = (2.0 - value.abs().max(1e-4).log10().floor()).max(0.0) as usize;
    format!("{value:.decimals$}")
}

pub fn duration(nanos: f64) -> String {
    let (unit, size) = [("s", 1e9), ("ms", 1e6), ("µs", 1e3)]
        .into_iter()
        .find(|&(_, size)| nanos >= size)
        .unwrap_or(("ns", 1.0));
    format!("{} {unit}", figure(nanos / size))
}

/// With commas between the thousands.
pub fn grouped(value: u64) -> String {
    match value / 1000 {
        0 => value.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), value % 1000),
    }
}
