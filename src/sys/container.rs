//! Whether this process is in a container, and what tells that container from its neighbours.
//! It reads only files, which exist on Linux alone, so elsewhere no container is found.

use std::net::Ipv4Addr;
use std::path::Path;
use std::{env, fs};

#[derive(Clone, Debug)]
pub(crate) struct Container {
    /// Its host name and addresses. Two containers from one image nearly always differ in these.
    pub(crate) name: String,
    /// Its IPv4 address, if no other container of its network has the same.
    pub(crate) address: Option<Ipv4Addr>,
    /// The same for all containers of one machine, until that machine restarts.
    pub(crate) machine: String,
}

impl Container {
    pub(crate) fn find() -> Option<Self> {
        let read = |path: &str| fs::read_to_string(path).ok();
        // Docker, Podman, and LXC or systemd-nspawn.
        let is_marked =
            ["/.dockerenv", "/run/.containerenv"].iter().any(|it| Path::new(it).exists())
                || env::var_os("container").is_some();
        // One end of a virtual cable names the other end as its link. With the machine's own network,
        // or one that is emulated as in rootless Podman, all containers see the same address.
        let is_cable = |interface: &str| {
            let number = |name| read(&format!("/sys/class/net/{interface}/{name}"));
            number("iflink").map_or(is_marked, |link| Some(link) != number("ifindex"))
        };
        let addresses = addresses_in(&read("/proc/net/fib_trie")?);
        let routes = read("/proc/net/route")?;
        let mut interfaces = routes.lines().skip(1).filter_map(|line| line.split('\t').next());
        let address = addresses.iter().min().copied().filter(|_| interfaces.all(is_cable));
        (is_marked || address.is_some()).then(|| Self {
            name: format!("{:?} {addresses:?}", read("/proc/sys/kernel/hostname")),
            address,
            machine: read("/proc/sys/kernel/random/boot_id").unwrap_or_default(),
        })
    }
}

/// In the kernel's table of routes, the line after each of the host's own addresses says `host LOCAL`.
fn addresses_in(table: &str) -> Vec<Ipv4Addr> {
    let lines = table.lines().zip(table.lines().skip(1));
    lines
        .filter(|(_, next)| next.trim() == "/32 host LOCAL")
        .filter_map(|(line, _)| line.rsplit(' ').next()?.parse::<Ipv4Addr>().ok())
        .filter(|address| !address.is_loopback())
        .collect()
}
