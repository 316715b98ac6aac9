//! PostgreSQL and PgBouncer.

use std::fs;
use std::os::unix::fs::{MetadataExt, chown};
use std::path::PathBuf;
use std::process::Command;

use tempfile::{TempDir, tempdir};

use crate::empty_data::EmptyData;
use crate::kinds::{system_program, unprivileged};
use crate::{Certificates, PASSWORD, Server, free_port, run};

static EMPTY: EmptyData = EmptyData::new();

impl Server {
    /// PostgreSQL with the superuser `nivis`, whose password is [`PASSWORD`].
    pub fn postgres(settings: &[&str], tls: Option<&Certificates>) -> Self {
        let (port, folder) = (free_port(), tempdir().unwrap());
        fs::write(folder.path().join("password"), PASSWORD).unwrap();
        let mut initdb = unprivileged(postgres_program("initdb"), folder.path());
        initdb.args(
            "-D data -U nivis --pwfile password -A md5 -E UTF8 --no-locale --no-sync".split(' '),
        );
        EMPTY.put_into(folder.path(), || run(&mut initdb));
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

    /// Another of PostgreSQL's programs, such as `pg_dump`, set to connect to this server.
    pub fn postgres_client(&self, name: &str) -> Command {
        let mut command = Command::new(postgres_program(name));
        command.envs([("PGHOST", "127.0.0.1"), ("PGUSER", "nivis"), ("PGPASSWORD", PASSWORD)]);
        command.env("PGPORT", self.port.to_string()).env("PGDATABASE", "postgres");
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
}

/// Debian keeps these off the `PATH`. `POSTGRES_BIN` names the folder of another version.
fn postgres_program(name: &str) -> PathBuf {
    if let Some(folder) = std::env::var_os("POSTGRES_BIN") {
        return PathBuf::from(folder).join(name);
    }
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let folders = versions.map(|version| version.path().join("bin"));
    folders.filter(|folder| folder.join("postgres").exists()).max().unwrap_or_default().join(name)
}
