//! `conceal` and `reveal`.

use crate::*;

#[test]
fn public_numbers_convert_both_ways_with_a_key_from_a_file_or_the_environment() {
    assert_eq!(
        user().with("NIVIS_KEY", KEY).run("conceal --format hex 3b7265747475432d").ok(),
        "8RVX5912MW0MBC\n"
    );
    let user = user();
    std::fs::write(user.home.path().join("key"), format!("\u{feff}{KEY}\r\n")).unwrap();
    assert_eq!(
        user.pipe("reveal --key-file key", "'8rvx-5912-mw0mbc'\r\n").ok(),
        format!("{}\n", 0x3b72_6574_7475_432d_u64)
    );
    user.pipe("reveal --key-file key", "8RVX5912MW0MBC\n8RVX5912MW0MCB\n")
        .says(1, &["line 2", "check character"]);
    user.run("conceal 5").says(2, &["NIVIS_KEY"]);
    for args in [format!("conceal --key {KEY} 5"), format!("conceal --key-file {KEY} 5")] {
        let outcome = user.run(&args);
        assert!(outcome.code != 0 && !outcome.err.contains(KEY));
    }
}

#[test]
fn public_numbers_keep_a_line_for_each_line() {
    let user = user().with("NIVIS_KEY", KEY);
    let numbers = user.pipe("conceal", with_ids("{A}\r\n\r\n\"\"\r\n{B}")).ok();
    assert_eq!(user.pipe("reveal", &numbers).ok(), with_ids("{A}\n\n\n{B}\n"));
    assert_eq!(
        user.pipe("reveal --line-numbers", &numbers).ok(),
        with_ids("1\t{A}\n2\t\n3\t\n4\t{B}\n")
    );
    user.run("conceal orders.csv").says(1, &["--file"]);
}

#[test]
fn what_is_in_the_way_of_a_key_is_named() {
    let user = user();
    for (file, words) in [
        (format!("\"{KEY}\"\n"), "quotes"),
        (format!("# the key of 2026\n{KEY}\n"), "a comment"),
        (format!("NIVIS_KEY={KEY}\n"), "a name and ="),
        (format!("{KEY}0"), "has 33 digits"),
        (format!("{KEY}g"), "not a hex digit"),
    ] {
        std::fs::write(user.home.path().join("key"), file).unwrap();
        assert!(!user.run("conceal --key-file key 5").says(2, &[words]).err.contains(&KEY[..8]));
    }
}
