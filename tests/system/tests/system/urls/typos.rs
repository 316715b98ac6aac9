//! A slip in a URL shows no password, and hides no setting.

use super::{fails_for_good, failure, malformed};
use crate::*;

#[test]
fn a_password_in_another_part_of_the_url_is_never_shown() {
    let port = servers::free_port();
    let starts = [
        "postgres://app@HOST/shop",
        "postgres://app@HOST",
        "postgres://app@HOST?dbname=shop",
        "postgres://app@HOST/shop?schema=ids",
        "postgres://app@HOST/shop?options=-c%20a=b",
        "postgres://app@HOST/shop?sslrootcert=ca.crt",
        "postgres://app@/shop?host=/nowhere",
        "mysql://app@HOST/shop",
        "mysql://HOST/shop?user=app",
        "mysql://app@%2Fnowhere",
        "redis://HOST/0",
        "redis://HOST?sentinel=main",
        "redis+unix:///nowhere",
        "etcd://HOST/ids",
        "zk://HOST/ids",
        "file:///dev/null/ids",
    ];
    let slips = [";password=", " password = ", "#password=", ",Pwd=", "/pass=", "%3Fpassword%3D"];
    for start in starts.map(|start| start.replace("HOST", &format!("127.0.0.1:{port}"))) {
        let wrong_mark = if start.contains('?') { "?password=" } else { "&password=" };
        for slip in slips.into_iter().chain([wrong_mark]) {
            let opened = format!("{:?}", Store::open(&format!("{start}{slip}{PASSWORD}")));
            assert!(opened.starts_with("Err") && !opened.contains(PASSWORD), "{start} {opened}");
        }
    }
    for url in [
        "postgres://app@HOST/shop&password=SECRET",
        "postgres://app@HOST/shop&pasword=SECRET",
        "postgres://app@HOST/shop#SECRET",
        "postgres://app@HOST/shop;SECRET",
        "postgres://app&password=SECRET@HOST/shop",
        "postgres://app@HOST?dbname=postgres://app:SECRET@db/shop",
    ] {
        let url = url.replace("HOST", &format!("127.0.0.1:{port}")).replace("SECRET", PASSWORD);
        assert!(failure(&url, &[]).unwrap().contains("the store's URL"));
    }
}

#[test]
fn a_server_that_repeats_the_user_does_not_show_a_password_in_it() {
    let postgres = Server::postgres(&[], None);
    let url = postgres.postgres_url().replace("nivis:", "nivis%3A");
    fails_for_good(&format!("{url}?password=other"), &["nivis:***"]);
}

#[test]
fn a_tls_setting_is_not_lost_in_another_parameter() {
    for url in [
        "postgres://app@db/shop?pool=5;sslmode=verify-full",
        "postgres://app@db/shop?application_name=shop?sslmode=verify-full",
        "postgres://app@db/shop?pgbouncer=true,sslmode=verify-full",
        "mysql://app@db/shop?charset=utf8 ssl-mode=verify_identity",
        "etcd://db/ids&sslmode=verify-full",
    ] {
        malformed(url, "?a=1&b=2");
    }
    malformed("postgres://app@db/shop?sslmode=disable&ssl%6Dode=require", "twice");
}

#[test]
fn the_same_marks_are_taken_where_they_are_meant() {
    for url in [
        "postgres://app:a=b;c#d&e@db/my%20shop%3Ba%3Db",
        "postgres://app@db/shop?password=a=b;c=d#e",
        "postgres://app@db/shop?options=-c search_path=a,b -c app.bypass=on",
        "redis://c2VjcmV0cw==@cache",
    ] {
        Store::open(url).unwrap();
    }
}
