//! The URLs of MySQL and MariaDB.

#[cfg(feature = "mysql")]
mod client;
#[cfg(feature = "mysql")]
mod connect;

use super::url::{Open, Scheme};

pub(super) const SCHEME: Scheme = Scheme {
    names: &["mysql", "mariadb"],
    default_port: |_| 3306,
    parameters: &["host", "user", "password", "sslmode", "sslrootcert", "sslcert", "sslkey"],
    // Those of the `mysql` command, and of sqlx.
    aliases: &[
        ("socket", "host"),
        ("ssl-mode", "sslmode"),
        ("ssl-ca", "sslrootcert"),
        ("sslca", "sslrootcert"),
        ("ssl-cert", "sslcert"),
        ("ssl-key", "sslkey"),
    ],
    // Those of Prisma's and sqlx's pools and sessions.
    ignored: &[
        "connection_limit",
        "pool_timeout",
        "socket_timeout",
        "max_connection_lifetime",
        "max_idle_connection_lifetime",
        "statement_cache_size",
        "statement-cache-capacity",
        "charset",
        "collation",
        "timezone",
        "time-zone",
    ],
    feature: "mysql",
    open: OPEN,
    ..Scheme::PLAIN
};

#[cfg(feature = "mysql")]
const OPEN: Option<Open> = Some(super::server::open::<client::MySql>);
#[cfg(not(feature = "mysql"))]
const OPEN: Option<Open> = None;
