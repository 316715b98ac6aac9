// The modules of the command line that reading its input needs.

#[path = "../../src/bin/nivis/failure.rs"]
mod failure;
#[path = "../../src/bin/nivis/input/mod.rs"]
mod input;
#[path = "../../src/bin/nivis/output.rs"]
mod output;
#[path = "../../src/bin/nivis/progress.rs"]
mod progress;
