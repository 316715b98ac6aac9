use std::process::Command;

use nivis::{Config, Store};

use crate::*;

fn config(text: &str) -> Config {
    toml::from_str(text).unwrap()
}

#[test]
fn every_key_reaches_the_generator() {
    let folder = tempfile::tempdir().unwrap();
    let store = format!("store = {:?}\nnamespace = 'orders'\nlayout = 'twitter'\n", folder.path());
    let text = format!(
        "{store}nodes = '30-99'\nnode_count = 4\nterm = '2m'\ntimeout = '5s'\nholder = 'web-1'"
    );
    let builder = config(&text).builder().unwrap();
    assert!(format!("{builder:?}").contains("timeout: Some(5s)"));
    let ids = builder.build().unwrap();
    assert!(ids.layout() == Layout::TWITTER && ids.status().lease_remaining() > Some(60 * SECOND));
    let leases = Store::dir(folder.path()).namespace("orders").leases().unwrap();
    let listed: Vec<_> = leases.iter().map(|lease| (lease.node(), lease.holder())).collect();
    let first = ids.status().node();
    assert!((32..100).contains(&first) && first.is_multiple_of(4));
    assert_eq!(listed, [0, 1, 2, 3].map(|more| (first + more, "web-1")));
    drop(ids);
    for (keys, node) in [("node = 7", 7), ("datacenter = 2\nworker = 1", 65)] {
        assert_eq!(
            config(&format!("{store}{keys}")).builder().unwrap().build().unwrap().status().node(),
            node
        );
    }
}

#[test]
fn a_wrong_key_or_value_is_named() {
    let error =
        serde_json::from_str::<Config>(r#"{"name_space": "orders"}"#).unwrap_err().to_string();
    assert!(
        error.contains("unknown field `name_space`") && error.contains("`namespace`"),
        "{error}"
    );
    for (text, word) in [
        ("node = 7", "no store is set"),
        ("store = 'cache:6379'", "scheme"),
        ("store = ''", "an absolute path"),
        ("store = 'none'\nterm = '5s'", "term needs a store"),
        ("store = 'none'\nterm = '30'", "term is \"30\""),
        ("store = 'none'\nnodes = '512..1024'", "512-1023"),
        ("store = 'none'\nlayout = 'twiter'", "layout: no layout is named"),
    ] {
        let error = config(text).builder().unwrap_err().to_string();
        assert!(error.contains(word), "{error}");
    }
}

#[test]
fn no_password_is_shown() {
    for store in [
        "postgres://app:hunter2@db/shop",
        "redis://:hunter2@db:bad",
        "host=db password=hunter2",
        "app:hunter2@db",
    ] {
        let config = config(&format!("store = '{store}'"));
        assert!(!format!("{config:#?} {:?}", config.builder()).contains("hunter2"), "{store}");
    }
}

/// It runs itself as a child, since a process cannot safely change its own environment.
#[test]
fn variables_take_the_place_of_keys() {
    if std::env::var_os("IN_CHILD").is_some() {
        let file = config("store = 'missing:1'\nnode = 1\nlayout = 'twitter'");
        let built = file.with_env().and_then(|config| config.builder()?.build());
        println!("{:?}", built.map(|ids| (ids.layout() == Layout::JS_SAFE, ids.status().node())));
        return println!("{:?}", Config::from_env().is_ok());
    }
    let folder = tempfile::tempdir().unwrap();
    let run = |layout: &str, node: &str| {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child
            .args(["config::variables_take", "--nocapture"])
            .env("IN_CHILD", "")
            .env("NIVIS_STORE", folder.path());
        child.envs([("NIVIS_NAMESPACE", "orders"), ("NIVIS_LAYOUT", layout), ("NIVIS_NODE", node)]);
        String::from_utf8(child.output().unwrap().stdout).unwrap()
    };
    assert!(run("js-safe", "9").contains("Ok((true, 9))\ntrue"));
    assert!(folder.path().join("orders/node-9").exists());
    assert!(run("js-safe", "32").contains("NIVIS_NODE is \"32\", not a node id from 0 to 31"));
    assert!(run("", "9").contains("NIVIS_LAYOUT: no layout"));
}

#[test]
fn a_program_sets_keys_and_gets_the_layout_and_the_store() {
    let folder = tempfile::tempdir().unwrap();
    let config = Config::default().set("nodes", "8-9").unwrap().set("--node-count", 2).unwrap();
    let config = config.set("layout", Layout::TWITTER).unwrap().set("namespace", "orders").unwrap();
    assert_eq!((config.get("node_count"), config.get("node")), (Some("2"), None));
    assert_eq!(config.layout().unwrap(), Layout::TWITTER);

    let config = config.or_store(Store::dir(folder.path()));
    let _ids = config.builder().unwrap().build().unwrap();
    let leases = config.store().unwrap().unwrap().leases().unwrap();
    assert_eq!(leases.iter().map(|lease| lease.node()).collect::<Vec<_>>(), [8, 9]);
    assert!(config.clone().set("store", "none").unwrap().store().unwrap().is_none());

    let error = config.set("name_space", "orders").unwrap_err().to_string();
    assert!(error.contains("\"name_space\"") && error.contains("namespace, layout"), "{error}");
}

#[test]
fn every_key_has_a_variable() {
    let keys = "store namespace layout node nodes datacenter worker node_count term timeout holder";
    if std::env::var_os("IN_CHILD").is_some() {
        let own = Config::default().set("holder", "own").unwrap();
        let (over, under) = (own.clone().with_env().unwrap(), own.or_env().unwrap());
        assert!(keys.split(' ').all(|key| over.get(key).is_some() && under.get(key).is_some()));
        return assert_eq!((over.get("holder"), under.get("holder")), (Some("1"), Some("own")));
    }
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.arg("config::every_key_has_a_variable").env("IN_CHILD", "");
    child.envs(keys.split(' ').map(|key| (format!("NIVIS_{}", key.to_uppercase()), "1")));
    let output = child.env("NIVIS_LAYOUT", "twitter").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"), "{output:?}");
}
