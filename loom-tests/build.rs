//! Turns `src/lockfree/sync.rs` over to loom, for this package only.

fn main() {
    println!("cargo::rustc-cfg=nivis_loom");
}
