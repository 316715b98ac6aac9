//! `layout` and `completions`, which need no input.

use crate::*;

#[test]
fn layout_keeps_its_form() {
    assert_eq!(user().run("layout").ok(), include_str!("../../../tests/samples/presets.txt"));
    assert_eq!(
        user().run("layout default").ok(),
        include_str!("../../../tests/samples/layout.txt")
    );
    assert!(user().run("layout seata").ok().contains("do not sort by time"));
    assert!(user().run("layout baidu").ok().contains("ended       2024-11-20"));
}

#[test]
fn completions_cover_the_commands() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(user().run(&format!("completions {shell}")).ok().contains("datacenter"));
    }
}
