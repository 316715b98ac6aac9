//! The flags of `nivis serve`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use nivis::{Config, Error};

use super::flags::{GeneratorFlags, length_of_time, with_flags};

pub const SERVE_HELP: &str = include_str!("serve.txt");

#[derive(Args)]
#[command(allow_negative_numbers = true)]
pub struct Serve {
    /// The address and port to listen on
    #[arg(long, value_name = "ADDRESS:PORT", default_value = "127.0.0.1:8080")]
    pub listen: String,
    /// A file with the token that clients must send as "Authorization: Bearer TOKEN"; without it,
    /// NIVIS_TOKEN is used if it is set
    #[arg(long, env = "NIVIS_TOKEN_FILE", hide_env_values = true, value_name = "FILE")]
    pub token_file: Option<PathBuf>,
    /// Serve beyond this machine with no token, so that anyone who can reach it can take IDs
    #[arg(long, conflicts_with = "token_file")]
    pub no_token: bool,
    /// How long a connection may be idle, and a client may leave a reply unread [default: 620s
    /// and 10s]
    #[arg(long, value_name = "TIME", value_parser = idle_timeout)]
    pub idle_timeout: Option<Duration>,
    /// After SIGTERM, go on serving for this long while /ready gives 503, so that a load balancer
    /// can move its clients to other replicas
    #[arg(long, value_name = "TIME", default_value = "0s", value_parser = drain)]
    pub drain: Duration,
    #[command(flatten)]
    pub generator: GeneratorFlags,
    /// Hold exactly this many nodes, a power of two [default: 1, and more under load]
    /// [env: NIVIS_NODE_COUNT]
    #[arg(long, value_name = "COUNT")]
    pub node_count: Option<String>,
}

impl Serve {
    pub fn config(&self) -> Result<Config, Error> {
        with_flags(self.generator.config()?, &[("--node-count", &self.node_count)])
    }
}

const HOUR: Duration = Duration::from_secs(3600);

fn drain(text: &str) -> Result<Duration, &'static str> {
    Some(length_of_time(text)?).filter(|&time| time <= HOUR).ok_or("give at most 1h")
}

fn idle_timeout(text: &str) -> Result<Duration, &'static str> {
    let allowed = Duration::from_millis(100)..=HOUR;
    Some(length_of_time(text)?).filter(|time| allowed.contains(time)).ok_or("give from 100ms to 1h")
}
