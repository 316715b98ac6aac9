//! Directories in containers that start from one image.

use std::net::Ipv4Addr;

use super::*;

/// The node of a container's first process, and the nodes that it could grow into.
fn nodes_of(name: &str, address: Option<Ipv4Addr>) -> (u64, Vec<u64>) {
    let mut scene = scene(1024);
    scene.store.alive = Some(BTreeSet::new());
    let container = Container { name: name.into(), address, machine: "one".into() };
    (scene.holder.start, scene.holder.request.container) = (Some(517), Some(container));
    scene.settle();
    (scene.node(), scene.holder.blocks_for_growth())
}

#[test]
fn thirty_two_containers_of_one_network_share_no_node() {
    let mut all = BTreeSet::new();
    for host in 2..34 {
        let (node, home) = nodes_of("same", Some(Ipv4Addr::new(172, 17, 0, host)));
        assert!(home.contains(&node) && home.len() == 32);
        all.extend(home);
    }
    assert_eq!(all.len(), 1024);
}

#[test]
fn without_an_address_of_its_own_a_container_starts_where_its_name_says() {
    let nodes: BTreeSet<_> = (0..30).map(|name| nodes_of(&format!("web-{name}"), None).0).collect();
    assert!(nodes.len() > 27, "{nodes:?}");
    assert_eq!(nodes_of("web-1", None), nodes_of("web-1", None));
}

#[test]
fn a_directory_grows_within_its_home_first_wherever_it_starts() {
    for start in 0..960 {
        let mut scene = scene(1024);
        scene.holder.start = Some(start);
        let blocks = scene.holder.blocks_for_growth();
        assert!(blocks[0] == start && blocks[..32].iter().all(|node| node / 32 == start / 32));
    }
}
