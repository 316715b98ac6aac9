//! Stores with several servers, and how each one fails over.

use crate::place::etcd_call;
use crate::*;

/// Without `fsync`, which only a power cut needs, a crashed server is back in a moment.
const SYNCHRONOUS: &[&str] = &["synchronous_standby_names=*", "fsync=off"];

pub struct Replicated {
    pub kind: Kind,
    /// With PostgreSQL and Redis, the first is the primary.
    pub members: Vec<Server>,
    sentinel: Option<Server>,
    failovers: u32,
}

impl Replicated {
    pub fn new(kind: Kind) -> Self {
        let members = match kind {
            Kind::Postgres => {
                let primary = Server::postgres(SYNCHRONOUS, None);
                let standby = Server::postgres_standby(&primary, servers::free_port(), SYNCHRONOUS);
                vec![primary, standby]
            }
            Kind::Redis => {
                let options = "--repl-diskless-sync-delay 0 --replica-announce-ip 127.0.0.1";
                let pair = vec![Server::redis(options), Server::redis(options)];
                follow(&pair[1], &pair[0]);
                pair
            }
            Kind::Etcd => Server::etcd(3, None),
            Kind::ZooKeeper => Server::zookeeper(3),
            Kind::Directory | Kind::MySql => {
                unreachable!("no failover of {kind:?} keeps every write")
            }
        };
        let sentinel = (kind == Kind::Redis).then(|| Server::sentinel(&members[0]));
        let store = Self { kind, members, sentinel, failovers: 0 };
        if kind == Kind::Redis {
            store.await_replica();
        }
        store
    }

    /// Those that a URL lists.
    pub fn ports(&self) -> Vec<u16> {
        let listed = if self.sentinel.is_some() { self.sentinel.as_slice() } else { &self.members };
        listed.iter().map(|server| server.port).collect()
    }

    pub fn url(&self) -> String {
        self.url_at(self.ports().into_iter())
    }

    pub fn url_at(&self, ports: impl Iterator<Item = u16>) -> String {
        let hosts = ports.map(|port| format!("127.0.0.1:{port}")).collect::<Vec<_>>().join(",");
        match self.kind {
            Kind::Postgres => format!("postgres://nivis:{PASSWORD}@{hosts}/postgres"),
            Kind::Redis => format!("redis://{hosts}?sentinel=main&sentinel_password={PASSWORD}"),
            Kind::Etcd => format!("etcd://{hosts}"),
            _ => format!("zk://{hosts}"),
        }
    }

    /// Has another server take over, and brings the old one back. Redis does so by plan and by a
    /// crash in turn.
    pub fn fail_over(&mut self, outage: Duration) {
        self.failovers += 1;
        match self.kind {
            Kind::Postgres => self.promote_standby(outage),
            Kind::Redis => self.promote_replica(self.failovers % 2 == 1),
            _ => {
                let leader = eventually("a leader", || {
                    self.members.iter().position(|member| self.is_leader(member))
                });
                self.members[leader].kill();
                sleep(outage + 2 * SECOND);
                self.members[leader].start();
            }
        }
    }

    fn is_leader(&self, member: &Server) -> bool {
        if self.kind == Kind::ZooKeeper {
            return member.ask("srvr").is_some_and(|report| report.contains("Mode: leader"));
        }
        let status = etcd_call(member.port, "maintenance/status", "{}");
        let value = |name: &str| status.split_once(name)?.1.split('"').nth(2);
        value("\"leader").is_some() && value("\"leader") == value("\"member_id")
    }

    /// The worst case: first the primary shows writes that the standby never got.
    fn promote_standby(&mut self, outage: Duration) {
        let [primary, standby] = &mut self.members[..] else { unreachable!() };
        standby.kill();
        sleep(SECOND / 2);
        primary.kill();
        primary.start();
        sleep(outage);
        primary.kill();
        standby.start();
        standby.psql("SELECT pg_promote()");
        *primary = Server::postgres_standby(standby, primary.port, SYNCHRONOUS);
        self.members.swap(0, 1);
    }

    fn promote_replica(&mut self, planned: bool) {
        if planned {
            self.ask_for_failover();
        } else {
            self.members[0].kill();
        }
        let port = self.members[1].port.to_string();
        eventually("the failover", || {
            self.ask_sentinel(&["GET-MASTER-ADDR-BY-NAME", "main"]).ends_with(&port).then_some(())
        });
        self.members.swap(0, 1);
        if planned {
            // The sentinel leaves the old master writable for about ten seconds.
            eventually("the old master", || is_replica(&self.members[1]).then_some(()));
        } else {
            self.members[1].start();
            follow(&self.members[1], &self.members[0]);
        }
        self.await_replica();
    }

    pub fn ask_for_failover(&self) {
        eventually("a failover to begin", || {
            (self.ask_sentinel(&["FAILOVER", "main"]) == "OK").then_some(())
        });
    }

    fn await_replica(&self) {
        eventually("the sentinel to find the replica", || {
            self.ask_sentinel(&["REPLICAS", "main"])
                .contains("master-link-status\nok")
                .then_some(())
        });
    }

    fn ask_sentinel(&self, question: &[&str]) -> String {
        let sentinel = self.sentinel.as_ref().unwrap();
        sentinel.redis_cli(&[&["-a", PASSWORD, "SENTINEL"], question].concat())
    }
}

/// A master that is made a replica drops its connections, so no answer is no error.
pub fn is_replica(redis: &Server) -> bool {
    redis.ask("ROLE\r\nQUIT\r\n").is_some_and(|role| role.contains("slave"))
}

fn follow(replica: &Server, master: &Server) {
    replica.redis_cli(&["REPLICAOF", "127.0.0.1", &master.port.to_string()]);
    eventually("replication", || replica.redis_cli(&["ROLE"]).contains("connected").then_some(()));
}
