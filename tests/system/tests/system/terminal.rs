//! What the command line shows only on a terminal.

use std::fs;
use std::process::Command;

use crate::process::nivis;

/// What `nivis ARGS` writes to standard error if that is a terminal. Its standard output is not
/// read for a second, which makes the work long.
fn on_a_terminal(args: &str) -> String {
    let script = "import os, pty, subprocess, sys, threading, time\n\
        ours, theirs = pty.openpty()\n\
        child = subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE, stderr=theirs, env={'TERM': 'xterm'})\n\
        os.close(theirs)\n\
        threading.Thread(target=lambda: (child.stdout.peek(), time.sleep(1), child.stdout.read())).start()\n\
        try:\n  while text := os.read(ours, 4096): sys.stdout.buffer.write(text)\n\
        except OSError: pass";
    let command = nivis(args);
    servers::run(
        Command::new("python3")
            .args(["-c", script])
            .arg(command.get_program())
            .args(command.get_args()),
    )
}

#[test]
fn long_work_on_a_file_shows_progress() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "1541815603606036481\n".repeat(50_000)).unwrap();
    let args = format!("decode --layout twitter --file {}", file.path().display());
    assert!(on_a_terminal(&args).contains("% of 976.56 KiB"));
    assert_eq!(nivis(&args).output().unwrap().stderr, b"");
}
