//! MariaDB; or MySQL itself, if `MYSQLD` is the path of its server.

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use tempfile::tempdir;

use crate::empty_data::EmptyData;
use crate::kinds::{system_program, unprivileged};
use crate::{Certificates, PASSWORD, Server, eventually, free_port, run};

static EMPTY_MARIADB: EmptyData = EmptyData::new();

impl Server {
    /// With the database `shop`, and the user `nivis`, who has all rights and [`PASSWORD`].
    pub fn mysql(options: &[&str], tls: Option<&Certificates>) -> Self {
        Self::mysql_or_mariadb(env::var_os("MYSQLD"), options, tls)
    }

    /// The same, for what only MariaDB has.
    pub fn mariadb(options: &[&str], tls: Option<&Certificates>) -> Self {
        Self::mysql_or_mariadb(None, options, tls)
    }

    /// The two members of a Galera cluster. The second copies the first's data with rsync.
    pub fn galera() -> [Self; 2] {
        let ports = [free_port(), free_port()];
        ports.map(|port| {
            let first =
                if port == ports[0] { String::new() } else { format!("127.0.0.1:{}", ports[0]) };
            let addresses = format!(
                "--wsrep-provider-options=gmcast.listen_addr=tcp://127.0.0.1:{port};\
                 ist.recv_addr=127.0.0.1:{};gcache.size=4M",
                free_port()
            );
            let options = [
                "--wsrep-on=ON",
                "--wsrep-provider=/usr/lib/galera/libgalera_smm.so",
                &format!("--wsrep-sst-receive-address=127.0.0.1:{}", free_port()),
                "--binlog-format=ROW",
                &format!("--wsrep-node-address=127.0.0.1:{port}"),
                &format!("--wsrep-cluster-address=gcomm://{first}"),
                &addresses,
            ];
            let member = Self::mariadb(&options, None);
            member.await_galera();
            member
        })
    }

    /// Shuts a Galera cluster down, and starts each member as the first of a cluster.
    pub fn bootstrap_each(members: &mut [Self]) {
        for member in &mut *members {
            member.mysql_cli("SHUTDOWN");
            member.child.take().unwrap().wait().unwrap();
        }
        for member in members {
            let file = member.folder().join("data/grastate.dat");
            let state = fs::read_to_string(&file).unwrap();
            fs::write(file, state.replace("safe_to_bootstrap: 0", "safe_to_bootstrap: 1")).unwrap();
            member.command.arg("--wsrep-cluster-address=gcomm://");
            member.start();
            member.await_galera();
        }
    }

    fn await_galera(&self) {
        eventually("the member to join", || {
            self.log().contains("Synchronized with group").then_some(())
        });
    }

    /// The two members of a multi-primary group of MySQL, which do not join it again by themselves.
    pub fn mysql_group() -> [Self; 2] {
        let mysqld = env::var_os("MYSQLD").expect("this needs MySQL; run scripts/test real-mysql");
        let members = ["--server-id=1", "--server-id=2"].map(|id| {
            let options = [
                id,
                "--gtid-mode=ON",
                "--enforce-gtid-consistency=ON",
                "--report-host=127.0.0.1",
                "--plugin-load-add=group_replication.so",
                "--group-replication-group-name=aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa",
                "--group-replication-start-on-boot=OFF",
                "--group-replication-single-primary-mode=OFF",
                "--group-replication-recovery-get-public-key=ON",
                // The other stack listens on every address.
                "--group-replication-communication-stack=MYSQL",
            ];
            Self::mysql_or_mariadb(Some(mysqld.clone()), &options, None)
        });
        for member in &members {
            member.mysql_cli(&format!(
                "SET PERSIST group_replication_local_address = '127.0.0.1:{}',
                     PERSIST group_replication_group_seeds = '127.0.0.1:{}'",
                member.port, members[0].port
            ));
            member.start_group_replication(member.port == members[0].port);
        }
        members
    }

    /// Joins the group; or, with `bootstrap`, begins a group of the same name.
    pub fn start_group_replication(&self, bootstrap: bool) {
        self.mysql_cli(&format!(
            "SET GLOBAL group_replication_bootstrap_group = {bootstrap};
             START GROUP_REPLICATION USER = 'nivis', PASSWORD = '{PASSWORD}'"
        ));
        let is_online = "SELECT NOT @@read_only FROM performance_schema.replication_group_members
             WHERE member_id = @@server_uuid AND member_state = 'ONLINE'";
        eventually("the member to join", || (self.mysql_cli(is_online) == "1").then_some(()));
    }

    fn mysql_or_mariadb(
        mysqld: Option<OsString>,
        options: &[&str],
        tls: Option<&Certificates>,
    ) -> Self {
        let (port, folder) = (free_port(), tempdir().unwrap());
        let path = |name: &str| folder.path().join(name).display().to_string();
        let common = [
            "--no-defaults".to_owned(),
            format!("--datadir={}", path("data")),
            format!("--tmpdir={}", path("")),
            "--loose-innodb-log-file-size=4M".into(),
        ];
        let program = mysqld.clone().map_or_else(|| system_program("mariadbd"), PathBuf::from);
        if mysqld.is_some() {
            // Its files hold the server's UUID, so they cannot be copied.
            let mut initialize = unprivileged(program.clone(), folder.path());
            run(initialize.args(&common).arg("--initialize-insecure"));
        } else {
            let mut install = unprivileged("mariadb-install-db".into(), folder.path());
            install.args(&common).args(["--skip-test-db", "--force"]);
            EMPTY_MARIADB.put_into(folder.path(), || run(&mut install));
        }
        let setup = format!(
            "SET sql_log_bin = 0;\nCREATE DATABASE IF NOT EXISTS shop;\n\
             CREATE USER IF NOT EXISTS nivis IDENTIFIED BY '{PASSWORD}';\nGRANT ALL ON *.* TO nivis WITH GRANT OPTION;\n"
        );
        fs::write(path("setup.sql"), setup).unwrap();
        let mut command = unprivileged(program, folder.path());
        command.args(&common).args([
            "--bind-address=127.0.0.1",
            "--skip-name-resolve",
            "--loose-mysqlx=OFF",
        ]);
        command.args([
            format!("--port={port}"),
            format!("--socket={}", path("socket")),
            format!("--init-file={}", path("setup.sql")),
        ]);
        for (option, name) in tls
            .map_or(&[][..], |_| &[("cert", "server.crt"), ("key", "server.key"), ("ca", "ca.crt")])
        {
            fs::copy(tls.unwrap().path(name), path(name)).unwrap();
            fs::set_permissions(path(name), fs::Permissions::from_mode(0o644)).unwrap();
            command.arg(format!("--ssl-{option}={}", path(name)));
        }
        command.args(options);
        Self::new(port, folder, command, "d: ready for connections").started()
    }

    pub fn mysql_url(&self) -> String {
        format!("mysql://nivis:{PASSWORD}@127.0.0.1:{}/shop", self.port)
    }

    /// Runs SQL on MariaDB or MySQL.
    pub fn mysql_cli(&self, sql: &str) -> String {
        run(&mut self.mysql_command(sql))
    }

    /// A figure of `SHOW GLOBAL STATUS`, read without TLS.
    pub fn mysql_counter(&self, name: &str) -> u32 {
        let mut command = self.mysql_command(&format!("SHOW GLOBAL STATUS LIKE '{name}'"));
        run(command.arg("--skip-ssl")).split_once('\t').unwrap().1.parse().unwrap()
    }

    pub fn mysql_command(&self, sql: &str) -> Command {
        let mut command = Command::new("mariadb");
        command.args(["--no-defaults", "-BN", "-univis", &format!("-p{PASSWORD}"), "-S"]);
        command.arg(self.folder().join("socket")).args(["shop", "-e", sql]);
        command
    }
}
