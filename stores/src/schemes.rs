//! The URLs that each server takes. They are known in every build, so that an error can name the feature
//! that is off.

use crate::url::Scheme;

/// To add a server, copy `zookeeper.rs`, and name the copy here, in `lib.rs` and in `Cargo.toml`.
pub(crate) const SCHEMES: &[Scheme] =
    &[REDIS, REDIS_TLS, REDIS_SOCKET, POSTGRES, MYSQL, ETCD, ZOOKEEPER];

/// The code for a server, if the server's feature is on.
macro_rules! driver {
    ($feature:literal, $client:ty) => {{
        #[cfg(feature = $feature)]
        let driver = Some(crate::server::driver::<$client>());
        #[cfg(not(feature = $feature))]
        let driver = None;
        driver
    }};
}

const REDIS: Scheme = Scheme {
    names: &["redis", "valkey"],
    default_port: |parameters| if parameters.contains_key("sentinel") { 26379 } else { 6379 },
    parameters: &["protocol", "sentinel", "sentinel_username", "sentinel_password"],
    feature: "redis",
    driver: driver!("redis", crate::redis::Redis),
    ..Scheme::PLAIN
};

const REDIS_TLS: Scheme = Scheme {
    names: &["rediss", "valkeys"],
    implies_tls: true,
    parameters: &[
        "protocol",
        "sentinel",
        "sentinel_username",
        "sentinel_password",
        "sslrootcert",
        "sslcert",
        "sslkey",
        "#insecure",
    ],
    rewrite: |url| match url.strip_suffix("#insecure") {
        Some(url) => format!("{url}{}#insecure=", if url.contains('?') { '&' } else { '?' }),
        None => url.to_owned(),
    },
    ..REDIS
};

/// `redis+unix:///run/redis.sock?db=1&user=app&pass=secret`, as in the redis crate.
const REDIS_SOCKET: Scheme = Scheme {
    names: &["redis+unix", "valkey+unix", "unix"],
    parameters: &["protocol", "dbname", "user", "password"],
    aliases: &[("db", "dbname"), ("pass", "password")],
    rewrite: |url| {
        let (path, query) = url.split_once('?').unwrap_or((url, ""));
        format!("//{}?{query}", path.strip_prefix("//").unwrap_or(path).replace('/', "%2F"))
    },
    ..REDIS
};

const POSTGRES: Scheme = Scheme {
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
    driver: driver!("postgres", crate::postgres::Postgres),
    ..Scheme::PLAIN
};

const MYSQL: Scheme = Scheme {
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
    driver: driver!("mysql", crate::mysql::MySql),
    ..Scheme::PLAIN
};

const ETCD: Scheme = Scheme {
    names: &["etcd"],
    default_port: |_| 2379,
    parameters: &["sslmode", "sslrootcert", "sslcert", "sslkey"],
    feature: "etcd",
    driver: driver!("etcd", crate::etcd::Etcd),
    ..Scheme::PLAIN
};

const ZOOKEEPER: Scheme = Scheme {
    names: &["zk"],
    default_port: |_| 2181,
    feature: "zookeeper",
    driver: driver!("zookeeper", crate::zookeeper::ZooKeeper),
    ..Scheme::PLAIN
};

/// What Prisma, sqlx and Rails take for a pool of connections to any SQL database.
const POOL_PARAMETERS: &[&str] = &[
    "connection_limit",
    "pool_timeout",
    "socket_timeout",
    "max_connection_lifetime",
    "max_idle_connection_lifetime",
    "statement_cache_size",
    "statement-cache-capacity",
    "pool",
    "max_connections",
    "timeout",
    "checkout_timeout",
    "idle_timeout",
    "reaping_frequency",
    "encoding",
    "prepared_statements",
    "advisory_locks",
];
