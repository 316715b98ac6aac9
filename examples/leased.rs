//! Leases a node from a store: `cargo run --example leased [STORE]`. Run it in two terminals at
//! once, and each gets a node of its own.

use std::time::Duration;

use nivis::Generator;

fn main() -> Result<(), nivis::Error> {
    let ids = Generator::open(&std::env::args().nth(1).unwrap_or("local".into()))?;
    for _ in 0..5 {
        println!("Node {} made {}", ids.status().node(), ids.next_id()?);
        std::thread::sleep(Duration::from_secs(1));
    }
    ids.close() // The node is free again at once.
}
