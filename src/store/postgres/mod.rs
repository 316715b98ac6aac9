//! PostgreSQL's URLs.

#[cfg(feature = "postgres")]
mod client;

use super::url::{Open, Scheme};

pub(super) const SCHEME: Scheme = Scheme {
    names: &["postgres", "postgresql"],
    default_port: |_| 5432,
    parameters: &[
        "sslmode",
        "sslrootcert",
        "sslcert",
        "sslkey",
        "options",
        "application_name",
        "schema",
    ],
    feature: "postgres",
    open: OPEN,
};

#[cfg(feature = "postgres")]
const OPEN: Option<Open> = Some(super::server::open::<client::Postgres>);
#[cfg(not(feature = "postgres"))]
const OPEN: Option<Open> = None;
