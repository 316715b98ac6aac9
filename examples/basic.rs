//! Makes an ID, reads its parts, and writes it as text: `cargo run --example basic`.

use nivis::{Format, Generator, Id};

fn main() -> Result<(), nivis::Error> {
    // For several machines, give a server's URL.
    let ids = Generator::open("local")?;
    let id = ids.next_id()?;

    let parts = ids.layout().decode(id)?;
    println!("{id} was made by node {} at {} ms", parts.node(), parts.unix_millis());

    let text = id.encode(Format::Base62);
    println!(
        "In a URL it can be {text}, which reads as {}",
        Id::parse(text.as_str(), Format::Base62)?
    );
    Ok(())
}
