//! Containers that each have a directory of their own, and should have shared a store. Each gets its
//! own host name and network from the kernel, and no packet leaves it.

use std::path::Path;
use std::process::Command;

use crate::process::nivis;
use crate::writer::{NARROW, Writer, assert_apart};
use crate::*;

fn container(home: &Path, host: u8) -> Writer {
    let script = format!(
        "mount -t sysfs none /sys && hostname web-{host} && \
         ip link add eth0 type veth peer name outside && ip address add 172.17.0.{host}/16 dev eth0 && \
         ip link set outside up && ip link set eth0 up && exec \"$@\""
    );
    let mut command = Command::new("unshare");
    command.args(["--map-root-user", "--net", "--uts", "--mount", "sh", "-c", &script, "sh"]);
    command.arg(nivis("").get_program()).args(Writer::args("local", "").split_whitespace());
    command.env_clear().env("PATH", "/usr/sbin:/usr/bin:/sbin:/bin").env("HOME", home);
    Writer::spawn(command)
}

#[test]
fn busy_containers_share_no_node_even_from_an_image_in_which_a_generator_has_run() {
    for has_run in [false, true] {
        let folder = tempfile::tempdir().unwrap();
        let image = folder.path().join("image");
        std::fs::create_dir(&image).unwrap();
        if has_run {
            let args = format!("generate --store local --layout {NARROW}");
            servers::run(nivis(&args).env("HOME", &image));
        }
        let writers = [2, 3, 4, 33].map(|host| {
            let home = folder.path().join(host.to_string());
            servers::run(Command::new("cp").arg("-a").args([&image, &home]));
            container(&home, host)
        });
        writers.iter().for_each(Writer::wait_for_growth);
        sleep(2 * SECOND);
        let homes = assert_apart(writers.into()).into_iter().map(|node| node / 32);
        assert_eq!(homes.collect::<std::collections::BTreeSet<_>>().len(), 4);
    }
}
