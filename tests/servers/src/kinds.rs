//! How to start each kind of server, as Debian packages it.

use std::fs;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::{TempDir, tempdir};

use crate::{Certificates, Server, free_port, run};

/// Of every server that is given one.
pub const PASSWORD: &str = "hunter2-secret";
const NOBODY: u32 = 65534;

impl Server {
    /// Redis without persistence, unless `options` say otherwise. `PORT` in them is its port.
    pub fn redis(options: &str) -> Self {
        let (port, mut command) = (free_port(), Command::new("redis-server"));
        command.args(["--bind", "127.0.0.1", "--save", "", "--port", &port.to_string()]);
        command.args(options.replace("PORT", &port.to_string()).split_whitespace());
        Self::new(port, tempdir().unwrap(), command, "Ready to accept connections").started()
    }

    /// A sentinel for the master `main`.
    pub fn sentinel(master: &Self) -> Self {
        let (port, folder) = (free_port(), tempdir().unwrap());
        let config = format!(
            "bind 127.0.0.1\nport {port}\nrequirepass {PASSWORD}\nsentinel monitor main 127.0.0.1 {} 1\n\
             sentinel down-after-milliseconds main 1000\nsentinel failover-timeout main 3000\n",
            master.port
        );
        fs::write(folder.path().join("sentinel.conf"), config).unwrap();
        let mut command = Command::new("redis-server");
        command.args(["sentinel.conf", "--sentinel"]);
        Self::new(port, folder, command, "+monitor").started()
    }

    /// Runs a command on Redis.
    pub fn redis_cli(&self, args: &[&str]) -> String {
        run(Command::new("redis-cli")
            .args(["-h", "127.0.0.1", "-p", &self.port.to_string()])
            .args(args))
    }

    /// PostgreSQL with the superuser `nivis`, whose password is [`PASSWORD`].
    pub fn postgres(settings: &[&str], tls: Option<&Certificates>) -> Self {
        let (port, folder) = (free_port(), tempdir().unwrap());
        fs::write(folder.path().join("password"), PASSWORD).unwrap();
        let mut initdb = unprivileged(postgres_program("initdb"), folder.path());
        run(initdb.args(
            "-D data -U nivis --pwfile password -A md5 -E UTF8 --no-locale --no-sync".split(' '),
        ));
        Self::postgres_in(port, folder, settings, tls)
    }

    /// A standby of `primary`, on `port`.
    pub fn postgres_standby(primary: &Self, port: u16, settings: &[&str]) -> Self {
        let folder = tempdir().unwrap();
        let mut backup = unprivileged(postgres_program("pg_basebackup"), folder.path());
        run(backup.args(["-D", "data", "-R", "-N", "-c", "fast", "-d", &primary.postgres_url()]));
        Self::postgres_in(port, folder, settings, None)
    }

    fn postgres_in(
        port: u16,
        folder: TempDir,
        settings: &[&str],
        tls: Option<&Certificates>,
    ) -> Self {
        let mut command = unprivileged(postgres_program("postgres"), folder.path());
        command
            .args(["-D", "data", "-h", "127.0.0.1", "-p", &port.to_string(), "-k"])
            .arg(folder.path());
        command.args(settings.iter().flat_map(|setting| ["-c", setting]));
        if let Some(tls) = tls {
            for name in ["server.crt", "server.key"] {
                let copy = folder.path().join("data").join(name);
                fs::copy(tls.path(name), &copy).unwrap();
                chown(copy, Some(folder.path().metadata().unwrap().uid()), None).unwrap();
            }
            command.args(["-c", "ssl=on"]);
        }
        let mut server = Self::new(port, folder, command, "ready to accept");
        server.fatal = "QUIT";
        server.started()
    }

    pub fn postgres_url(&self) -> String {
        format!("postgres://nivis:{PASSWORD}@127.0.0.1:{}/postgres", self.port)
    }

    /// Runs SQL on PostgreSQL.
    pub fn psql(&self, sql: &str) -> String {
        run(&mut self.psql_command(sql))
    }

    pub fn psql_command(&self, sql: &str) -> Command {
        let mut command = Command::new(postgres_program("psql"));
        command.args(["-XAtq", "-v", "ON_ERROR_STOP=1", &self.postgres_url(), "-c", sql]);
        command
    }

    /// PgBouncer, which gives each transaction any connection of its pool and resets it afterwards.
    pub fn pgbouncer(postgres: &Self, pool_size: u32) -> Self {
        let (port, folder) = (free_port(), tempdir().unwrap());
        let config = format!(
            "[databases]\npostgres = host=127.0.0.1 port={}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n\
             unix_socket_dir =\nauth_type = md5\nauth_file = users\npool_mode = transaction\ndefault_pool_size = {pool_size}\n\
             server_reset_query_always = 1\n",
            postgres.port
        );
        fs::write(folder.path().join("pgbouncer.ini"), config).unwrap();
        fs::write(folder.path().join("users"), format!("\"nivis\" \"{PASSWORD}\"\n")).unwrap();
        let mut command = unprivileged(system_program("pgbouncer"), folder.path());
        command.arg("pgbouncer.ini");
        Self::new(port, folder, command, "process up").started()
    }

    /// The members of an etcd cluster, which ask for a client certificate if there is `tls`.
    pub fn etcd(members: usize, tls: Option<&Certificates>) -> Vec<Self> {
        let peers: Vec<_> =
            (0..members).map(|_| format!("http://127.0.0.1:{}", free_port())).collect();
        let cluster: Vec<_> =
            peers.iter().enumerate().map(|(n, peer)| format!("m{n}={peer}")).collect();
        together(peers.iter().enumerate().map(|(n, peer)| {
            let (port, mut command) = (free_port(), Command::new("etcd"));
            let url =
                format!("{}://127.0.0.1:{port}", if tls.is_some() { "https" } else { "http" });
            command.args([
                "--name",
                &format!("m{n}"),
                "--data-dir",
                "data",
                "--initial-cluster",
                &cluster.join(","),
            ]);
            command.args(["--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer]);
            command.args(["--listen-client-urls", &url, "--advertise-client-urls", &url]);
            if let Some(tls) = tls {
                command.args([
                    "--cert-file",
                    &tls.path("server.crt"),
                    "--key-file",
                    &tls.path("server.key"),
                ]);
                command.args(["--client-cert-auth", "--trusted-ca-file", &tls.path("ca.crt")]);
            }
            Self::new(port, tempdir().unwrap(), command, "ready to serve client requests")
        }))
    }

    /// An etcd that takes its settings from a file, and so has no JSON gateway.
    pub fn etcd_from_a_file() -> Self {
        let (port, peer, folder) = (free_port(), free_port(), tempdir().unwrap());
        let config = format!(
            "name: m\ndata-dir: data\nlisten-client-urls: http://127.0.0.1:{port}\n\
             advertise-client-urls: http://127.0.0.1:{port}\nlisten-peer-urls: http://127.0.0.1:{peer}\n\
             initial-advertise-peer-urls: http://127.0.0.1:{peer}\ninitial-cluster: m=http://127.0.0.1:{peer}\n"
        );
        fs::write(folder.path().join("etcd.yml"), config).unwrap();
        let mut command = Command::new("etcd");
        command.args(["--config-file", "etcd.yml"]);
        Self::new(port, folder, command, "ready to serve client requests").started()
    }

    /// The members of a ZooKeeper ensemble.
    pub fn zookeeper(members: usize) -> Vec<Self> {
        let peer = |n| format!("server.{n}=127.0.0.1:{}:{}\n", free_port(), free_port());
        let peers: String = (1..=members).filter(|_| members > 1).map(peer).collect();
        together((1..=members).map(|n| {
            let (port, folder) = (free_port(), tempdir().unwrap());
            let config = format!(
                "tickTime=1000\ninitLimit=30\nsyncLimit=10\ndataDir={}\nclientPortAddress=127.0.0.1\nclientPort={port}\n\
                 maxClientCnxns=0\nadmin.enableServer=false\npreAllocSize=1024\n{peers}",
                folder.path().display()
            );
            fs::write(folder.path().join("zoo.cfg"), config).unwrap();
            fs::write(folder.path().join("myid"), n.to_string()).unwrap();
            let mut command = Command::new("java");
            command.args(["-Xmx128m", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Djava.net.preferIPv4Stack=true"]);
            command.args(["-cp", "/usr/share/java/zookeeper.jar:/usr/share/java/slf4j-simple.jar"]);
            command.args(["org.apache.zookeeper.server.quorum.QuorumPeerMain", "./zoo.cfg"]);
            let mut server = Self::new(port, folder, command, "Mode: ");
            server.probe = Some("srvr");
            server
        }))
    }
}

/// No member is ready until most have started.
fn together(members: impl Iterator<Item = Server>) -> Vec<Server> {
    let mut members: Vec<_> = members.collect();
    members.iter_mut().for_each(Server::spawn);
    members.iter_mut().for_each(Server::await_ready);
    members
}

/// For servers that refuse to run as root.
pub(crate) fn unprivileged(program: PathBuf, folder: &Path) -> Command {
    let mut command = Command::new(program);
    if matches!(folder.metadata().unwrap().uid(), 0 | NOBODY) {
        chown(folder, Some(NOBODY), Some(NOBODY)).unwrap();
        command.uid(NOBODY).gid(NOBODY);
    }
    command.current_dir(folder);
    command
}

/// Debian keeps these off the `PATH`.
fn postgres_program(name: &str) -> PathBuf {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let folders = versions.map(|version| version.path().join("bin"));
    folders.filter(|folder| folder.join("postgres").exists()).max().unwrap_or_default().join(name)
}

pub(crate) fn system_program(name: &str) -> PathBuf {
    Some(Path::new("/usr/sbin").join(name))
        .filter(|path| path.exists())
        .unwrap_or_else(|| name.into())
}
