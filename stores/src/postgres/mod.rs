//! PostgreSQL's URLs.

#[cfg(feature = "postgres")]
mod client;
#[cfg(feature = "postgres")]
mod connect;
#[cfg(feature = "postgres")]
mod create;
#[cfg(feature = "postgres")]
mod environment;
#[cfg(feature = "postgres")]
mod file;
#[cfg(feature = "postgres")]
mod handshake;
#[cfg(feature = "postgres")]
mod password_file;
#[cfg(feature = "postgres")]
mod rights;
#[cfg(feature = "postgres")]
mod tables;

use super::url::{Driver, POOL_PARAMETERS, Scheme};

pub(super) const SCHEME: Scheme = Scheme {
    names: &["postgres", "postgresql", "postgis"],
    takes_a_driver: true,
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
        "replica",
        "ssl",
        "sslmode",
        "sslrootcert",
        "sslcert",
        "sslkey",
        "sslcrl",
        "sslcrldir",
        "ssl_min_protocol_version",
        "sslaccept",
        "sslsni",
        "channel_binding",
        "require_auth",
        "gssencmode",
        "target_session_attrs",
        "options",
        "application_name",
    ],
    repeats_host: true,
    // sqlx's, and libpq's where tokio-postgres has another.
    aliases: &[
        ("ssl-mode", "sslmode"),
        ("ssl-root-cert", "sslrootcert"),
        ("ssl-ca", "sslrootcert"),
        ("ssl-cert", "sslcert"),
        ("ssl-key", "sslkey"),
        ("keepalives_count", "keepalives_retries"),
    ],
    // Those of Prisma, asyncpg and Supabase, and two of libpq's that change nothing here.
    ignored: &[
        POOL_PARAMETERS,
        &["pgbouncer", "prepared_statement_cache_size", "supa", "workaround"],
        &["client_encoding", "fallback_application_name"],
    ],
    client_parses_the_rest: true,
    feature: "postgres",
    driver: DRIVER,
    ..Scheme::PLAIN
};

#[cfg(feature = "postgres")]
const DRIVER: Option<Driver> = Some(super::server::driver::<client::Postgres>());
#[cfg(not(feature = "postgres"))]
const DRIVER: Option<Driver> = None;
