//! The shortest ways in, as real processes. Each test runs this program again as its child.

use std::collections::HashSet;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use nivis::Store;

use crate::*;

/// Never dropped, as in many programs.
static IDS: LazyLock<Result<Generator, Error>> = LazyLock::new(|| Generator::open("local"));

fn child(home: &Path) -> Command {
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args(["defaults::two_processes", "--nocapture"]).env_clear().env("IN_CHILD", "");
    child.env("XDG_STATE_HOME", home);
    child
}

fn output_of(child: &mut Command) -> String {
    String::from_utf8(child.output().unwrap().stdout).unwrap()
}

fn ids_in(output: &str) -> Vec<Id> {
    output.lines().filter_map(|line| line.parse().ok()).collect()
}

#[test]
fn two_processes_of_the_first_example_repeat_nothing() {
    if std::env::var_os("IN_CHILD").is_some() {
        let ids = IDS.as_ref().inspect_err(|error| println!("{error}")).unwrap();
        let lines: String = (0..200_000).map(|_| format!("\n{}", ids.next_id().unwrap())).collect();
        return println!("{lines}");
    }
    let home = tempfile::tempdir().unwrap();
    let run = || ids_in(&output_of(&mut child(home.path())));
    let all =
        std::thread::scope(|scope| [(); 2].map(|()| scope.spawn(run)).map(|it| it.join().unwrap()));
    assert_eq!(all.concat().into_iter().collect::<HashSet<_>>().len(), 400_000);
}

#[test]
#[cfg_attr(windows, ignore = "the test harness ends with ExitProcess, which runs no handler")]
fn a_generator_in_a_static_gives_its_node_back_at_exit() {
    let home = tempfile::tempdir().unwrap();
    let last = ids_in(&output_of(&mut child(home.path()))).pop().unwrap();
    let folder = home.path().join("nivis/time41at22-seq12at0-tick1000-epoch1767225600000000");
    let leases = Store::dir(folder).leases().unwrap();
    assert_eq!(leases[0].ceiling(), Layout::DEFAULT.decode(last).unwrap().time() + MS);
}

#[test]
fn local_is_refused_in_a_fleet_and_where_it_cannot_be_written() {
    let home = tempfile::tempdir().unwrap();
    for variable in ["KUBERNETES_SERVICE_HOST", "AWS_LAMBDA_FUNCTION_NAME", "K_SERVICE"] {
        let said = output_of(child(home.path()).env(variable, "set"));
        assert!(said.contains(variable) && said.contains("postgres://"), "{said}");
    }
    assert_eq!(home.path().read_dir().unwrap().count(), 0);
    std::fs::write(home.path().join("nivis"), "").unwrap();
    let said = output_of(&mut child(home.path()));
    assert!(said.contains("cannot create") && ids_in(&said).is_empty(), "{said}");
}

/// As "In your tests" in the manual.
static INSTALLED: LazyLock<nivis::Installed> = LazyLock::new(|| {
    let store = Store::dir(std::env::temp_dir().join("shop-tests"));
    nivis::install(Generator::builder(Layout::DEFAULT).store(store).build().unwrap()).unwrap()
});

#[test]
fn tests_on_threads_and_in_processes_repeat_nothing_in_a_pod() {
    fn on_eight_threads(test: impl Fn() -> Vec<Id> + Sync) -> Vec<Id> {
        std::thread::scope(|scope| {
            [(); 8].map(|()| scope.spawn(&test)).map(|it| it.join().unwrap())
        })
        .concat()
    }
    if std::env::var_os("IN_CHILD").is_some() {
        let ids = on_eight_threads(|| {
            LazyLock::force(&INSTALLED);
            (0..400).map(|_| nivis::next_id().unwrap()).collect()
        });
        return ids.iter().for_each(|id| println!("\n{id}"));
    }
    let temp = tempfile::tempdir().unwrap();
    let all = on_eight_threads(|| {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["defaults::tests_on_threads", "--nocapture"]).env("IN_CHILD", "");
        child
            .env("KUBERNETES_SERVICE_HOST", "set")
            .envs([("TMPDIR", temp.path()), ("TMP", temp.path())]);
        ids_in(&output_of(&mut child))
    });
    assert_eq!(all.into_iter().collect::<HashSet<_>>().len(), 8 * 8 * 400);
}

#[test]
fn none_is_no_way_around_naming_a_node() {
    assert_fails(Generator::open("none"), ErrorKind::InvalidOption, &["without_store(node)"]);
}
