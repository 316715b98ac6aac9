//! Redis and Valkey: one hash per namespace, without a TTL.
//!
//! One key lives on one server, so Sentinel and Cluster only have to lead to that server.

use std::time::Duration;

use redis::aio::MultiplexedConnection;
use redis::{
    AsyncConnectionConfig, Cmd, FromRedisValue, IntoConnectionInfo, ProtocolVersion,
    RedisConnectionInfo, RedisError, cmd,
};

use crate::connection::connect;
use crate::error::{Error, ErrorKind};
use crate::records::{Records, Swap, UnixMicros};
use crate::server::{Client, Failure, Fallible, is_about_a_certificate};
use crate::tls::Check;
use crate::url::{Endpoint, Url, malformed};

/// Returns the time, the server's identity, the fields asked for, and an eviction policy that can
/// remove them. The identity changes with a restart and with a failover; where `INFO` is forbidden,
/// it is empty. Times stay text: Lua's numbers are doubles.
const READ: &str = "
local time = redis.call('TIME')
local now = time[1] .. string.format('%06d', time[2])
local function info(section, pattern)
  local text = redis.pcall('INFO', section)
  return type(text) == 'string' and text:match(pattern) or ''
end
local role = info('replication', 'role:(%a+)')
if role ~= 'master' and role ~= '' then return redis.error_reply('ERR this server is a replica') end
local policy = info('memory', 'maxmemory_policy:(allkeys%-%a+)')
local server = info('server', 'run_id:(%x+)') .. info('replication', 'master_replid:(%x+)')
if #ARGV == 0 then return {now, server, redis.call('HGETALL', KEYS[1]), policy} end
local fields = {}
for i = 1, #ARGV do
  local text = redis.call('HGET', KEYS[1], ARGV[i])
  if text then table.insert(fields, ARGV[i]) table.insert(fields, text) end
end
return {now, server, fields, policy}";

const SWAP: &str = "
if (redis.call('HGET', KEYS[1], ARGV[1]) or '') ~= ARGV[2] then return 0 end
redis.call('HSET', KEYS[1], ARGV[1], ARGV[3])
return 1";

/// Failures without a code of their own: a missing right in a script, as old and new versions
/// word it, or when the client selects a database; and a database that is not there.
const PERMANENT: [&str; 4] =
    ["user executing the script", "ACL failure", "no permissions", "DB index is out of range"];

pub(super) struct Redis {
    connection: MultiplexedConnection,
    hash: String,
    /// The sentinel that named this server as the master, and the address that it gave.
    named_by: Option<(Sentinel, Endpoint)>,
}

struct Sentinel {
    connection: MultiplexedConnection,
    master_name: String,
}

impl Sentinel {
    async fn master(&mut self) -> Fallible<Endpoint> {
        let name = &self.master_name;
        let ask = cmd("SENTINEL").arg("GET-MASTER-ADDR-BY-NAME").arg(name).clone();
        let master: Option<(String, u16)> = ask.query_async(&mut self.connection).await?;
        let (host, port) =
            master.ok_or_else(|| format!("the sentinel knows no master named {name}"))?;
        Ok(Endpoint::new(host, port))
    }
}

impl Client for Redis {
    fn complete(url: &mut Url) -> Result<(), Error> {
        database(url).and(protocol(url)).map(drop)
    }

    fn classify(error: &(dyn std::error::Error + 'static)) -> Failure {
        let Some(error) = error.downcast_ref::<RedisError>() else { return Failure::Passing };
        match error.code() {
            Some("LOADING" | "BUSY") => Failure::Busy,
            Some("WRONGPASS" | "NOAUTH") => Failure::Login,
            Some("NOPERM" | "WRONGTYPE") => Failure::Permanent,
            _ if PERMANENT.iter().any(|words| error.to_string().contains(words)) => {
                Failure::Permanent
            }
            _ if error.to_string().contains("number of clients") => Failure::Busy,
            // As the client words it when it selects a database.
            _ if error.to_string().contains("Authentication required") => Failure::Login,
            _ if error.kind() == redis::ErrorKind::AuthenticationFailed => Failure::Login,
            _ => Failure::Passing,
        }
    }

    async fn connect(
        url: &Url,
        endpoint: &Endpoint,
        namespace: &str,
        _: Duration,
    ) -> Fallible<Self> {
        let connected = Self::connect_as(
            url,
            endpoint,
            namespace,
            url.user.as_deref(),
            url.password.as_deref(),
        )
        .await;
        match (connected, &url.user, &url.password) {
            // As in redis-cli, `redis://secret@host` has a password. A server without one needs none.
            (Err(error), Some(secret), None) if Self::classify(&*error) == Failure::Login => {
                Self::connect_as(url, endpoint, namespace, None, Some(secret)).await
            }
            (connected, ..) => connected,
        }
    }

    async fn read(&mut self, keys: Option<&[String]>, _: bool) -> Fallible<Records> {
        let names = keys.unwrap_or_default();
        let (now, identity, fields, policy): (i64, String, Vec<(String, Vec<u8>)>, String) =
            self.eval(READ, |command| command.arg(names)).await?;
        let warning = (!policy.is_empty()).then(|| {
            Error::new(ErrorKind::Warning, format!(
                "maxmemory-policy is {policy}, so a full server can evict the leases and IDs can \
                 repeat; use noeviction or a volatile-* policy"
            ))
        });
        let clock = Some(UnixMicros(now));
        Ok(Records { clock, identity, forgets_easily: true, warning, ..Records::of(fields) })
    }

    async fn swap(&mut self, swap: &Swap) -> Fallible<bool> {
        let old = swap.old.as_deref().unwrap_or_default();
        self.eval(SWAP, |command| command.arg(&swap.key).arg(old).arg(&swap.new)).await
    }
}

impl Redis {
    async fn connect_as(
        url: &Url,
        endpoint: &Endpoint,
        namespace: &str,
        user: Option<&str>,
        password: Option<&str>,
    ) -> Fallible<Self> {
        let (listed, mut endpoint, mut named_by) = (endpoint, endpoint.clone(), None);
        if let Some(name) = url.parameter("sentinel") {
            let connection = open(
                url,
                &endpoint,
                login(url.parameter("sentinel_username"), url.parameter("sentinel_password")),
            )
            .await?;
            let mut sentinel = Sentinel { connection, master_name: name.to_owned() };
            endpoint = sentinel.master().await?;
            named_by = Some((sentinel, endpoint.clone()));
        }
        let login = login(user, password).set_db(database(url)?).set_protocol(protocol(url)?);
        let hash = format!("nivis:{namespace}");
        let mut connection = follow(url, listed, &endpoint, &login).await?;
        // In a Cluster, any server says which one has the key.
        if let Err(error) = cmd("HGET").arg(&hash).arg("layout").exec_async(&mut connection).await {
            let moved = error.redirect_node().filter(|_| error.code() == Some("MOVED"));
            let Some((host, port)) = moved.and_then(|(address, _)| address.rsplit_once(':')) else {
                return Err(error.into());
            };
            let host = if host.is_empty() { endpoint.host } else { host.to_owned() };
            connection = follow(url, listed, &Endpoint::new(host, port.parse()?), &login).await?;
        }
        Ok(Self { connection, hash, named_by })
    }

    async fn eval<T: FromRedisValue>(
        &mut self,
        script: &str,
        args: impl FnOnce(&mut Cmd) -> &mut Cmd,
    ) -> Fallible<T> {
        let mut command = cmd("EVAL");
        let reply = args(command.arg(script).arg(1).arg(&self.hash))
            .query_async(&mut self.connection)
            .await?;
        // After a planned failover the old master takes writes for ten more seconds, and then
        // loses them. So an answer counts only if the sentinel names the same master after it.
        if let Some((sentinel, master)) = &mut self.named_by
            && sentinel.master().await? != *master
        {
            return Err(format!("{master} is no longer the master").into());
        }
        Ok(reply)
    }
}

/// Goes to the server that the URL's host `listed` has named. If that is an address, the
/// certificate must have the URL's name, as on Azure, or else that address.
async fn follow(
    url: &Url,
    listed: &Endpoint,
    named: &Endpoint,
    login: &RedisConnectionInfo,
) -> Fallible<MultiplexedConnection> {
    if let Some(address) =
        named.host.parse().ok().filter(|_| named.host != listed.host && !listed.is_socket())
    {
        let by_name =
            Endpoint { host: listed.host.clone(), port: named.port, address: Some(address) };
        match open(url, &by_name, login.clone()).await {
            Err(error) if is_about_a_certificate(&*error) => {}
            opened => return opened,
        }
    }
    open(url, named, login.clone()).await
}

async fn open(
    url: &Url,
    endpoint: &Endpoint,
    login: RedisConnectionInfo,
) -> Fallible<MultiplexedConnection> {
    let check =
        if url.parameter("#insecure").is_some() { Check::Nothing } else { Check::NameUnlessRoot };
    let stream = connect(url, endpoint, url.scheme.implies_tls.then_some(check)).await?;
    // The caller's time limit is the only one.
    let config = AsyncConnectionConfig::new().set_response_timeout(None);
    let (connection, driver) =
        MultiplexedConnection::new_with_config(&login, stream, config).await?;
    tokio::spawn(driver);
    Ok(connection)
}

fn login(user: Option<&str>, password: Option<&str>) -> RedisConnectionInfo {
    let mut login = RedisConnectionInfo::default().set_skip_set_lib_name();
    if let Some(user) = user {
        login = login.set_username(user);
    }
    if let Some(password) = password {
        login = login.set_password(password);
    }
    login
}

fn database(url: &Url) -> Result<i64, Error> {
    let number = if url.path.is_empty() { Ok(0) } else { url.path.parse::<u32>() };
    number.map(i64::from).map_err(|_| malformed("has a path that is not a Redis database number"))
}

/// The redis crate knows the names that `protocol` can have.
fn protocol(url: &Url) -> Result<ProtocolVersion, Error> {
    let name = url.parameter("protocol").unwrap_or("resp2");
    let parsed = format!("redis://host?protocol={name}").into_connection_info();
    let parsed = parsed.map_err(|_| malformed("has a protocol other than resp2 or resp3"))?;
    Ok(parsed.redis_settings().protocol())
}
