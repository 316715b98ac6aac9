package nivis.system;

import static org.junit.jupiter.api.Assertions.assertTrue;

import com.alibaba.druid.pool.DruidDataSource;
import com.zaxxer.hikari.HikariDataSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.util.FileSystemUtils;

/**
 * A real server on loopback. It is MySQL itself in place of MariaDB if MYSQLD names that program.
 */
final class Server {
  enum Kind {
    POSTGRES,
    MYSQL
  }

  static final String PASSWORD = "s3cret-word";
  private static final String MYSQLD = System.getenv("MYSQLD");
  private static final boolean IS_ROOT = System.getProperty("user.name").equals("root");

  final Kind kind;
  final int port = Support.freePort();
  private final Path folder = Files.createTempDirectory("nivis-java");
  private final List<String> command = new ArrayList<>();
  private Process process;

  Server(Kind kind, String... options) throws Exception {
    this.kind = kind;
    if (IS_ROOT) {
      Support.run("chown", "nobody", folder.toString());
    }
    String data = folder + "/data";
    if (kind == Kind.POSTGRES) {
      Files.writeString(folder.resolve("password"), PASSWORD);
      Support.run(
          unprivileged(
              postgres("initdb"),
              "-D",
              data,
              "-U",
              "nivis",
              "--pwfile",
              folder + "/password",
              "-A",
              "md5",
              "-E",
              "UTF8",
              "--no-locale",
              "--no-sync"));
      command.addAll(
          List.of(
              unprivileged(
                  postgres("postgres"), "-D", data, "-h", "127.0.0.1", "-p", "" + port, "-k", "")));
    } else {
      String small = "--loose-innodb-log-file-size=4M";
      Support.run(
          MYSQLD == null
              ? unprivileged(
                  "mariadb-install-db",
                  "--no-defaults",
                  "--datadir=" + data,
                  small,
                  "--skip-test-db",
                  "--force")
              : unprivileged(
                  MYSQLD, "--no-defaults", "--datadir=" + data, "--initialize-insecure"));
      Files.writeString(
          folder.resolve("setup.sql"),
          "SET sql_log_bin = 0;\nCREATE DATABASE IF NOT EXISTS shop;\n"
              + "CREATE USER IF NOT EXISTS nivis IDENTIFIED BY '"
              + PASSWORD
              + "';\nGRANT ALL ON *.* TO nivis WITH GRANT OPTION;\n");
      command.addAll(
          List.of(
              unprivileged(
                  MYSQLD == null ? "/usr/sbin/mariadbd" : MYSQLD,
                  "--no-defaults",
                  "--datadir=" + data,
                  small,
                  "--bind-address=127.0.0.1",
                  "--skip-name-resolve",
                  "--loose-mysqlx=OFF",
                  "--port=" + port,
                  "--socket=" + folder + "/socket",
                  "--init-file=" + folder + "/setup.sql")));
    }
    command.addAll(List.of(options));
    start();
  }

  void start() throws Exception {
    Path log = folder.resolve("log");
    process =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    Support.eventually(
        "the server",
        () -> {
          String text = Files.readString(log);
          assertTrue(process.isAlive(), text);
          return text.contains(
              kind == Kind.POSTGRES ? "ready to accept" : "d: ready for connections");
        });
  }

  void crash() throws Exception {
    if (process.isAlive()) {
      Support.signal(process, kind == Kind.POSTGRES ? "QUIT" : "KILL");
      process.waitFor();
    }
  }

  void remove() throws Exception {
    crash();
    FileSystemUtils.deleteRecursively(folder);
  }

  void restartAsAStandby() throws Exception {
    crash();
    Files.createFile(folder.resolve("data/standby.signal"));
    start();
  }

  /** For the crate. */
  String url() {
    return kind == Kind.POSTGRES
        ? "postgres://nivis:" + PASSWORD + "@127.0.0.1:" + port + "/postgres"
        : "mysql://nivis:" + PASSWORD + "@127.0.0.1:" + port + "/shop";
  }

  String jdbcUrl() {
    return jdbcUrl(kind == Kind.POSTGRES ? "postgresql" : MYSQLD == null ? "mariadb" : "mysql");
  }

  String jdbcUrl(String driver) {
    return "jdbc:"
        + driver
        + "://127.0.0.1:"
        + port
        + (kind == Kind.POSTGRES ? "/postgres" : "/shop");
  }

  /** Without a pool. */
  DriverManagerDataSource source() {
    return new DriverManagerDataSource(jdbcUrl(), "nivis", PASSWORD);
  }

  static HikariDataSource pool(String url, int size) {
    HikariDataSource pool = new HikariDataSource();
    pool.setJdbcUrl(url);
    pool.setUsername("nivis");
    pool.setPassword(PASSWORD);
    pool.setMaximumPoolSize(size);
    return pool;
  }

  /** With the filters that admin frameworks turn on. */
  DruidDataSource druid(String user, String password) throws SQLException {
    DruidDataSource pool = new DruidDataSource();
    pool.setUrl(kind == Kind.POSTGRES ? jdbcUrl() : jdbcUrl("mysql"));
    pool.setUsername(user);
    pool.setPassword(password);
    pool.setTestWhileIdle(false);
    pool.setFilters("stat,wall");
    return pool;
  }

  String table() {
    return kind == Kind.POSTGRES ? "nivis.nivis_leases" : "nivis_leases";
  }

  /** Null if there is none. */
  String record(String key) throws SQLException {
    return sql(
        "SELECT value FROM "
            + table()
            + " t WHERE namespace = 'default' AND t.key = '"
            + key
            + "'");
  }

  /** Makes it as if the latest change, such as the first use, were long ago. */
  void settle() throws SQLException {
    sql(
        "UPDATE "
            + table()
            + " t SET value = '"
            + record("change").replaceFirst("until=[0-9]+", "until=0")
            + "' WHERE t.key = 'change'");
  }

  /** The first value of the last statement. */
  String sql(String... statements) throws SQLException {
    try (Connection connection = DriverManager.getConnection(jdbcUrl(), "nivis", PASSWORD)) {
      return sql(connection, statements);
    }
  }

  static String sql(Connection connection, String... statements) throws SQLException {
    String value = null;
    for (String text : statements) {
      try (Statement statement = connection.createStatement()) {
        var rows = statement.execute(text) ? statement.getResultSet() : null;
        value = rows != null && rows.next() ? rows.getString(1) : null;
      }
    }
    return value;
  }

  private static String[] unprivileged(String... command) {
    Stream<String> prefix =
        IS_ROOT
            ? Stream.of("setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups")
            : Stream.of();
    return Stream.concat(prefix, Stream.of(command)).toArray(String[]::new);
  }

  /** Debian keeps these off the PATH. */
  static String postgres(String name) throws IOException {
    if (System.getenv("POSTGRES_BIN") != null) {
      return System.getenv("POSTGRES_BIN") + "/" + name;
    }
    try (Stream<Path> versions = Files.list(Path.of("/usr/lib/postgresql"))) {
      return versions
          .map(it -> it.resolve("bin/" + name))
          .filter(Files::exists)
          .max(Comparator.naturalOrder())
          .orElseThrow()
          .toString();
    }
  }
}
