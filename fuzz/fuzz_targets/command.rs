// The modules of the command line that reading its input needs.

#[path = "../../cli/src/args"]
mod args {
    mod files;
    mod flags;

    pub use files::*;
}
#[path = "../../cli/src/failure.rs"]
mod failure;
#[path = "../../cli/src/input/mod.rs"]
mod input;
#[path = "../../cli/src/output.rs"]
mod output;
#[path = "../../cli/src/progress.rs"]
mod progress;
#[path = "../../cli/src/when.rs"]
mod when;
