//! The URLs of MySQL and MariaDB.

#[cfg(feature = "mysql")]
mod client;
#[cfg(feature = "mysql")]
mod cluster;
#[cfg(feature = "mysql")]
mod connect;
#[cfg(feature = "mysql")]
mod relay;
#[cfg(feature = "mysql")]
mod replication;
#[cfg(feature = "mysql")]
mod status;

use super::url::{Driver, POOL_PARAMETERS, Scheme};

pub(super) const SCHEME: Scheme = Scheme {
    names: &["mysql", "mariadb", "mysql2", "trilogy"],
    takes_a_driver: true,
    default_port: |_| 3306,
    parameters: &[
        "host",
        "user",
        "password",
        "replica",
        "ssl",
        "sslmode",
        "sslrootcert",
        "sslcert",
        "sslkey",
        "sslaccept",
        "ssl_verify_cert",
        "ssl_verify_identity",
    ],
    // Those of the `mysql` command, sqlx, SQLAlchemy and Rails.
    aliases: &[
        ("socket", "host"),
        ("ssl-mode", "sslmode"),
        ("ssl-ca", "sslrootcert"),
        ("sslca", "sslrootcert"),
        ("ssl-cert", "sslcert"),
        ("ssl-key", "sslkey"),
        ("unix_socket", "host"),
        ("ssl_mode", "sslmode"),
        ("ssl_ca", "sslrootcert"),
        ("ssl_cert", "sslcert"),
        ("ssl_key", "sslkey"),
        ("ssl_check_hostname", "ssl_verify_identity"),
        ("sslverify", "ssl_verify_identity"),
    ],
    // Those of a session of sqlx, SQLAlchemy or Rails.
    ignored: &[
        POOL_PARAMETERS,
        &[
            "charset",
            "collation",
            "timezone",
            "time-zone",
            "reconnect",
            "read_timeout",
            "write_timeout",
        ],
    ],
    feature: "mysql",
    driver: DRIVER,
    ..Scheme::PLAIN
};

#[cfg(feature = "mysql")]
const DRIVER: Option<Driver> = Some(super::server::driver::<client::MySql>());
#[cfg(not(feature = "mysql"))]
const DRIVER: Option<Driver> = None;
