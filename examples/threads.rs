//! Shares one generator between threads, without a lock: `cargo run --example threads`.

use std::collections::HashSet;
use std::thread;

use nivis::{Error, Generator, Id};

fn main() -> Result<(), Error> {
    let ids = Generator::open("local")?;
    let workers = [(); 4].map(|()| {
        let ids = ids.clone();
        thread::spawn(move || (0..100_000).map(|_| ids.next_id()).collect::<Result<Vec<Id>, _>>())
    });

    let mut all = HashSet::new();
    for worker in workers {
        all.extend(worker.join().expect("a worker has panicked")?);
    }
    println!("4 threads asked for 100000 IDs each, and got {} different ones", all.len());
    Ok(())
}
