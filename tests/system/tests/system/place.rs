//! A store of any kind, with the means to break it and to write to it behind nivis's back.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;

use base64::prelude::{BASE64_STANDARD, Engine};
use nivis::Store;
use servers::{PASSWORD, Proxy, Server};
use tempfile::TempDir;
use zookeeper_client::{Acls, Client, CreateMode};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Directory,
    Redis,
    Postgres,
    MySql,
    Etcd,
    ZooKeeper,
}

pub struct Place {
    pub kind: Kind,
    pub server: Option<Server>,
    pub folder: TempDir,
}

impl Place {
    pub fn new(kind: Kind) -> Self {
        let server = match kind {
            Kind::Directory => None,
            Kind::Redis => Some(Server::redis(&format!(
                "--requirepass {PASSWORD} --appendonly yes --appendfsync always"
            ))),
            Kind::Postgres => Some(Server::postgres(&[], None)),
            Kind::MySql => Some(Server::mysql(&[], None)),
            Kind::Etcd => Server::etcd(1, None).pop(),
            Kind::ZooKeeper => Server::zookeeper(1).pop(),
        };
        let place = Self { kind, server, folder: tempfile::tempdir().unwrap() };
        fs::create_dir(place.folder.path().join("up")).unwrap();
        fs::write(place.folder.path().join("down"), "").unwrap();
        place.link_to("up");
        place
    }

    /// The directory store is reached through a link, which can be turned in one step.
    fn link_to(&self, target: &str) {
        std::os::unix::fs::symlink(target, self.folder.path().join("next")).unwrap();
        fs::rename(self.folder.path().join("next"), self.folder.path().join("store")).unwrap();
    }

    pub fn port(&self) -> u16 {
        self.server.as_ref().map_or(0, |server| server.port)
    }

    pub fn url_at(&self, port: u16) -> String {
        match self.kind {
            Kind::Directory => format!("file://{}/store", self.folder.path().display()),
            Kind::Redis => format!("redis://:{PASSWORD}@127.0.0.1:{port}"),
            Kind::Postgres => format!("postgres://nivis:{PASSWORD}@127.0.0.1:{port}/postgres"),
            Kind::MySql => format!("mysql://nivis:{PASSWORD}@127.0.0.1:{port}/shop"),
            Kind::Etcd => format!("etcd://127.0.0.1:{port}"),
            Kind::ZooKeeper => format!("zk://nivis:{PASSWORD}@127.0.0.1:{port}"),
        }
    }

    pub fn url(&self) -> String {
        self.url_at(self.port())
    }

    pub fn store(&self) -> Store {
        Store::open(&self.url()).unwrap()
    }

    /// A proxy before the server, and the URL that leads through it.
    pub fn proxied(&self, seed: u64) -> (Option<Proxy>, String) {
        let proxy = self.server.as_ref().map(|server| Proxy::to(server.port, seed));
        let url = self.url_at(proxy.as_ref().map_or(0, |proxy| proxy.port));
        (proxy, url)
    }

    pub fn crash(&mut self) {
        self.link_to("down");
        self.server.iter_mut().for_each(Server::kill);
    }

    pub fn restart(&mut self) {
        self.link_to("up");
        self.server.iter_mut().for_each(Server::start);
    }

    /// Makes it as if the store's latest change, such as its first use, were long ago.
    pub fn settle(&self) {
        settle(self.kind, self.server.as_ref().unwrap());
    }

    /// Writes new keys of the default namespace where format 1 keeps them, with the store's own tools.
    pub fn put(&self, entries: &[(String, String)]) {
        match (self.kind, &self.server) {
            (Kind::Redis, Some(server)) => {
                let fields = entries.iter().flat_map(|(key, text)| [key.as_str(), text]);
                server.redis_cli(
                    &["-a", PASSWORD, "HSET", "nivis:default"]
                        .into_iter()
                        .chain(fields)
                        .collect::<Vec<_>>(),
                );
            }
            (Kind::Postgres, Some(server)) => {
                server.psql("CREATE TABLE IF NOT EXISTS nivis_leases (namespace text, key text, value text, PRIMARY KEY (namespace, key))");
                inserts(entries).for_each(|insert| _ = server.psql(&insert));
            }
            (Kind::MySql, Some(server)) => {
                server.mysql_cli("CREATE TABLE IF NOT EXISTS nivis_leases (namespace varbinary(64), `key` varbinary(64), value varbinary(1024), PRIMARY KEY (namespace, `key`))");
                inserts(entries).for_each(|insert| _ = server.mysql_cli(&insert));
            }
            (Kind::Etcd, _) => {
                for chunk in entries.chunks(100) {
                    let put = |(key, text): &(String, String)| {
                        let [key, value] = [&format!("/nivis/default/{key}"), text]
                            .map(|text| BASE64_STANDARD.encode(text));
                        format!(r#"{{"request_put":{{"key":"{key}","value":"{value}"}}}}"#)
                    };
                    let puts: Vec<_> = chunk.iter().map(put).collect();
                    etcd_call(
                        self.port(),
                        "kv/txn",
                        &format!(r#"{{"success":[{}]}}"#, puts.join(",")),
                    );
                }
            }
            (Kind::ZooKeeper, _) => tokio::runtime::Runtime::new().unwrap().block_on(async {
                let client = Client::connect(&format!("127.0.0.1:{}", self.port())).await.unwrap();
                let (options, mut writer) = (
                    CreateMode::Persistent.with_acls(Acls::anyone_all()),
                    client.new_multi_writer(),
                );
                client.mkdir("/nivis/default", &options).await.unwrap();
                for (key, text) in entries {
                    writer
                        .add_create(&format!("/nivis/default/{key}"), text.as_bytes(), &options)
                        .unwrap();
                }
                writer.commit().await.unwrap();
            }),
            _ => {
                let folder = self.folder.path().join("store/default");
                fs::create_dir_all(&folder).unwrap();
                for (key, text) in entries {
                    let hash = text.bytes().fold(14695981039346656037_u64, |hash, byte| {
                        (hash ^ u64::from(byte)).wrapping_mul(1099511628211)
                    });
                    fs::write(folder.join(key), format!("{text}\nfnv1a={hash:016x}\n")).unwrap();
                }
            }
        }
    }
}

/// Ends the time in which claims of the default namespace take the spare lane.
pub fn settle(kind: Kind, server: &Server) {
    let ended = |text: &str| {
        let (start, rest) = text.split_once("until=").unwrap();
        format!("{start}until=0 {}", rest.split_once(' ').unwrap().1)
    };
    let in_sql = |run: &dyn Fn(&str) -> String| {
        let row = "namespace = 'default' AND value LIKE '%until=%'";
        let new = ended(&run(&format!("SELECT value FROM nivis_leases WHERE {row}")));
        run(&format!("UPDATE nivis_leases SET value = '{new}' WHERE {row}"));
    };
    match kind {
        Kind::Postgres => {
            in_sql(&|sql| server.psql(&format!("SET search_path = nivis, public; {sql}")))
        }
        Kind::MySql => in_sql(&|sql| server.mysql_cli(sql)),
        Kind::Redis => {
            let run = |args: &[&str]| server.redis_cli(&[&["-a", PASSWORD], args].concat());
            let new = ended(&run(&["HGET", "nivis:default", "change"]));
            run(&["HSET", "nivis:default", "change", &new]);
        }
        Kind::Etcd => {
            let key = "/nivis/default/change";
            let new = ended(&etcdctl(server, &["get", "--print-value-only", key]));
            etcdctl(server, &["put", key, &new]);
        }
        _ => tokio::runtime::Runtime::new().unwrap().block_on(async {
            let connector =
                Client::connector().with_auth("digest", format!("nivis:{PASSWORD}").as_bytes());
            let client = connector.connect(&format!("127.0.0.1:{}", server.port)).await.unwrap();
            let (old, _) = client.get_data("/nivis/default/change").await.unwrap();
            let new = ended(str::from_utf8(&old).unwrap());
            client.set_data("/nivis/default/change", new.as_bytes(), None).await.unwrap();
        }),
    }
}

pub fn etcdctl(server: &Server, args: &[&str]) -> String {
    let mut command = std::process::Command::new("etcdctl");
    command.arg(format!("--endpoints=127.0.0.1:{}", server.port)).env("ETCDCTL_API", "3");
    servers::run(command.args(args).current_dir(server.folder()))
}

fn inserts(entries: &[(String, String)]) -> impl Iterator<Item = String> {
    entries.chunks(500).map(|chunk| {
        let rows: Vec<_> =
            chunk.iter().map(|(key, text)| format!("('default', '{key}', '{text}')")).collect();
        format!("INSERT INTO nivis_leases VALUES {}", rows.join(","))
    })
}

pub fn etcd_call(port: u16, call: &str, json: &str) -> String {
    let (mut stream, mut reply) = (TcpStream::connect(("127.0.0.1", port)).unwrap(), String::new());
    write!(
        stream,
        "POST /v3/{call} HTTP/1.0\r\nHost: 127.0.0.1\r\nContent-Length: {}\r\n\r\n{json}",
        json.len()
    )
    .unwrap();
    stream.read_to_string(&mut reply).unwrap();
    assert!(reply.contains("200 OK"), "{reply}");
    reply
}

/// Runs each of these functions as a test for each store.
macro_rules! for_every_store {
    ($($case:ident),* $(,)?) => {
        for_every_store!(@ mysql MySql $($case)*);
        for_every_store!(@ directory Directory $($case)*);
        for_every_store!(@ redis Redis $($case)*);
        for_every_store!(@ postgres Postgres $($case)*);
        for_every_store!(@ etcd Etcd $($case)*);
        for_every_store!(@ zookeeper ZooKeeper $($case)*);
    };
    (@ $module:ident $kind:ident $($case:ident)*) => {
        mod $module {
            $(#[test]
            fn $case() {
                super::$case(crate::Place::new(crate::Kind::$kind));
            })*
        }
    };
}
pub(crate) use for_every_store;
