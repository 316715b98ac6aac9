//! PostgreSQL's URLs.

#[cfg(feature = "postgres")]
mod client;
#[cfg(feature = "postgres")]
mod connect;
#[cfg(feature = "postgres")]
mod password_file;

use super::url::{Open, Scheme};

pub(super) const SCHEME: Scheme = Scheme {
    names: &["postgres", "postgresql"],
    default_port: |_| 5432,
    parameters: &[
        "host",
        "hostaddr",
        "port",
        "user",
        "password",
        "dbname",
        "passfile",
        "schema",
        "sslmode",
        "sslrootcert",
        "sslcert",
        "sslkey",
        "sslaccept",
        "gssencmode",
        "target_session_attrs",
        "options",
        "application_name",
    ],
    // sqlx's, and libpq's where tokio-postgres has another.
    aliases: &[
        ("ssl-mode", "sslmode"),
        ("ssl-root-cert", "sslrootcert"),
        ("ssl-ca", "sslrootcert"),
        ("ssl-cert", "sslcert"),
        ("ssl-key", "sslkey"),
        ("keepalives_count", "keepalives_retries"),
    ],
    // Those of Prisma's and sqlx's pools, and two of libpq's that change nothing here.
    ignored: &[
        "pgbouncer",
        "connection_limit",
        "pool_timeout",
        "socket_timeout",
        "max_connection_lifetime",
        "max_idle_connection_lifetime",
        "statement_cache_size",
        "statement-cache-capacity",
        "client_encoding",
        "fallback_application_name",
    ],
    client_parses_the_rest: true,
    feature: "postgres",
    open: OPEN,
    ..Scheme::PLAIN
};

#[cfg(feature = "postgres")]
const OPEN: Option<Open> = Some(super::server::open::<client::Postgres>);
#[cfg(not(feature = "postgres"))]
const OPEN: Option<Open> = None;
