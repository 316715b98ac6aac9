//! A progress bar for long work on a file, shown only on a terminal.

use std::io::{self, IsTerminal, Read};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

/// Shorter work shows nothing.
const DELAY: Duration = Duration::from_millis(500);

static BAR: OnceLock<ProgressBar> = OnceLock::new();

struct Watched<R> {
    source: R,
    size: u64,
    done: u64,
    began: Instant,
}

/// Shows how much of `size` bytes has been read; unless results are printed to the terminal,
/// which shows the progress as well.
pub fn watch(source: impl Read + 'static, size: Option<u64>) -> Box<dyn Read> {
    match size.filter(|_| io::stderr().is_terminal() && !io::stdout().is_terminal()) {
        Some(size) => Box::new(Watched { source, size, done: 0, began: Instant::now() }),
        None => Box::new(source),
    }
}

/// Takes the bar off the screen while `print` runs.
pub fn hidden_during<T>(print: impl FnOnce() -> T) -> T {
    match BAR.get() {
        Some(bar) => bar.suspend(print),
        None => print(),
    }
}

impl<R: Read> Read for Watched<R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(bytes)?;
        self.done += count as u64;
        if self.began.elapsed() > DELAY {
            let style = ProgressStyle::with_template("{wide_bar} {percent}% of {total_bytes}");
            let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
            BAR.get_or_init(|| ProgressBar::new(self.size).with_style(style))
                .set_position(self.done);
        }
        Ok(count)
    }
}

impl<R> Drop for Watched<R> {
    fn drop(&mut self) {
        BAR.get().map(ProgressBar::finish_and_clear);
    }
}
