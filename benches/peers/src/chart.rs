//! The charts in `docs/`.

use std::fmt::Write;

use crate::table::{figure, grouped};

const DOCS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs");
const LABELS: usize = 170;
const PANEL: usize = 330;
const ROW: usize = 20;

/// A panel of bars for each number of threads, on one scale. Rates are in millions a second.
pub fn write_bars(file: &str, field: &[(&str, [Option<f64>; 2])], thread_counts: [usize; 2]) {
    let all = field.iter().flat_map(|(_, rates)| *rates);
    let scale = (PANEL - 50) as f64 / all.flatten().fold(0.0, f64::max);
    let (width, height) = (LABELS + 2 * PANEL, 40 + ROW * field.len());
    let mut svg = String::new();
    for (panel, threads) in thread_counts.into_iter().enumerate() {
        let x = LABELS + panel * PANEL;
        let plural = if threads == 1 { "" } else { "s" };
        writeln!(svg, "<text x='{x}' y='20' font-weight='bold'>Million IDs a second, {threads} thread{plural}</text>").unwrap();
        for (row, (name, rates)) in field.iter().enumerate() {
            let (top, baseline) = (32 + row * ROW, 44 + row * ROW);
            if panel == 0 {
                writeln!(svg, "<text x='{}' y='{baseline}' text-anchor='end'>{name}</text>", x - 8)
                    .unwrap();
            }
            let Some(rate) = rates[panel] else { continue };
            let (length, colour) =
                (rate * scale, if name.starts_with("nivis") { "#1f6fb5" } else { "#9aa3ab" });
            writeln!(
                svg,
                "<rect x='{x}' y='{top}' width='{length:.1}' height='15' fill='{colour}'/>"
            )
            .unwrap();
            writeln!(
                svg,
                "<text x='{:.1}' y='{baseline}'>{}</text>",
                x as f64 + length + 4.0,
                figure(rate)
            )
            .unwrap();
        }
    }
    save(file, width, height, &svg);
}

/// A line for each contender, of its nanoseconds a call at each rate. Both axes are logarithmic.
pub fn write_sweep(lines: &[(&str, Vec<(f64, f64)>); 5]) {
    let colours = ["#b8a07a", "#6b737b", "#1f6fb5", "#9aa3ab", "#1f6fb5"];
    let times = || lines.iter().flat_map(|(_, points)| points).map(|&(_, time)| time.log2());
    let (low, high) =
        (times().fold(f64::MAX, f64::min).floor(), times().fold(0.0, f64::max).ceil());
    let x = |rate: f64| 60.0 + (rate.log10() - 2.0) * 110.0;
    let y = |time: f64| 290.0 - (time.log2() - low) / (high - low) * 250.0;
    let mut svg = "<text x='10' y='20' font-weight='bold'>Nanoseconds a call, timer included; lower is faster</text>\n\
                   <text x='300' y='330' text-anchor='middle'>IDs a second</text>\n".to_owned();
    for time in (low as u32..=high as u32).map(|power| 1_u32 << power) {
        let y = y(time.into());
        writeln!(svg, "<path d='M55 {y:.0}H560' stroke='#e4e7ea'/><text x='50' y='{:.0}' text-anchor='end'>{time}</text>", y + 4.0).unwrap();
    }
    for &(rate, _) in &lines[0].1 {
        writeln!(
            svg,
            "<text x='{:.0}' y='310' text-anchor='middle'>{}</text>",
            x(rate),
            grouped(rate as u64)
        )
        .unwrap();
    }
    for (row, ((name, points), colour)) in lines.iter().zip(colours).enumerate() {
        let points: Vec<_> =
            points.iter().map(|&(rate, time)| format!("{:.0},{:.0}", x(rate), y(time))).collect();
        // The last two have a clock thread.
        let style = format!(
            "fill='none' stroke='{colour}' stroke-width='2' stroke-dasharray='{}'",
            if row < 3 { "none" } else { "6 3" }
        );
        writeln!(svg, "<polyline points='{}' {style}/>", points.join(" ")).unwrap();
        writeln!(
            svg,
            "<path d='M580 {0}h24' {style}/><text x='610' y='{1}'>{name}</text>",
            50 + row * ROW,
            54 + row * ROW
        )
        .unwrap();
    }
    save(
        "sweep",
        710,
        340,
        &(svg
            + "<text x='580' y='165'>Dashed: with a</text><text x='580' y='180'>clock thread</text>\n"),
    );
}

fn save(name: &str, width: usize, height: usize, body: &str) {
    let svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {width} {height}' width='{width}' font-family='sans-serif' \
         font-size='12'>\n<rect width='100%' height='100%' fill='white'/>\n{body}</svg>\n"
    );
    std::fs::write(format!("{DOCS}/{name}.svg"), svg).unwrap();
}
