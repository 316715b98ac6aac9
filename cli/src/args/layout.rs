//! The flags of `nivis layout`.

use clap::{Args, ValueEnum};
use nivis::Layout;

use super::flags::StoreFlags;

#[derive(Args)]
pub struct Describe {
    /// Without one, the presets are listed; with --sql, NIVIS_LAYOUT or the default is used
    pub layout: Option<Layout>,
    /// Print SQL that gives an ID's time and node, and the first ID of a time
    #[arg(long, value_name = "DIALECT")]
    pub sql: Option<Dialect>,
    /// With --sql postgres, add nivis_next_id(), which makes IDs on this node (worker id). It is
    /// reserved in the store
    #[arg(long, value_name = "N", requires = "sql")]
    pub node: Option<u64>,
    /// The label of that reservation, such as the database's name
    #[arg(long, value_name = "TEXT", requires = "node", default_value = "nivis_next_id")]
    pub label: String,
    #[command(flatten)]
    pub store: StoreFlags,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Dialect {
    Postgres,
    #[value(alias = "mariadb")]
    Mysql,
    Sqlite,
    Clickhouse,
}
