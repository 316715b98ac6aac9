package nivis.system;

import static nivis.system.OnAServer.builder;
import static nivis.system.Support.assertSays;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import javax.sql.DataSource;
import nivis.Nivis;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** Who creates the table, and who may use it then. */
class PostgresRightsTest {
  private static final String READS_NEW_TABLES =
      "FOR USER app IN SCHEMA public GRANT SELECT ON TABLES TO backup";

  /** Ways to let the role backup read each new table of the application. */
  static final List<String> DEFAULT_PRIVILEGES =
      List.of(
          READS_NEW_TABLES,
          "FOR USER app GRANT SELECT ON TABLES TO backup; FOR USER app GRANT USAGE ON SCHEMAS TO backup",
          "FOR USER nivis IN SCHEMA public GRANT SELECT ON TABLES TO backup",
          "FOR USER app GRANT ALL ON TABLES TO backup, anon; FOR USER app GRANT ALL ON SCHEMAS TO PUBLIC");

  private static final String IDLE_HOLDER =
      "SELECT concat(pid, ' ', state_change, ' ', query) FROM pg_stat_activity JOIN pg_locks USING (pid)"
          + " WHERE locktype = 'advisory' AND objid = 8 AND granted AND state = 'idle in transaction'";

  private static Server server;

  @BeforeAll
  static void start() throws Exception {
    server = new Server(Server.Kind.POSTGRES, "-c", "fsync=off", "-c", "max_connections=200");
    for (String name : List.of("app", "backup", "anon")) {
      server.sql("CREATE ROLE " + name + " LOGIN PASSWORD '" + name + "'");
    }
  }

  @AfterAll
  static void stop() throws Exception {
    server.remove();
  }

  @BeforeEach
  void emptyTheDatabase() throws SQLException {
    server.sql(
        "DROP OWNED BY app CASCADE",
        "DROP OWNED BY backup CASCADE",
        "DROP OWNED BY anon",
        "DROP SCHEMA IF EXISTS nivis CASCADE",
        "GRANT CREATE ON DATABASE postgres TO app",
        "GRANT CREATE ON SCHEMA public TO app");
  }

  private static DataSource as(String user) {
    return new DriverManagerDataSource(server.jdbcUrl(), user, user);
  }

  private static void alterDefaults(String changes) throws SQLException {
    for (String change : changes.split(";")) {
      server.sql("ALTER DEFAULT PRIVILEGES " + change);
    }
  }

  private static String dump() throws Exception {
    return Support.run(
        Server.postgres("pg_dump"),
        "postgres://backup:backup@127.0.0.1:" + server.port + "/postgres");
  }

  private static void assertOnlyBackupsRead() throws Exception {
    assertTrue(dump().contains("ceiling="));
    assertEquals(
        "f",
        server.sql(
            "SELECT has_table_privilege('anon', oid, 'SELECT') OR has_schema_privilege('backup', relnamespace, 'CREATE')"
                + " AND relnamespace <> 'public'::regnamespace"
                + " OR has_table_privilege('backup', oid, 'INSERT, UPDATE, DELETE, TRUNCATE, REFERENCES, TRIGGER')"
                + " FROM pg_class WHERE relname = 'nivis_leases'"));
  }

  @ParameterizedTest
  @FieldSource("DEFAULT_PRIVILEGES")
  void backupsReadANewTableAndAnotherUserIsToldWhatToGrant(String defaults) throws Exception {
    alterDefaults(defaults);
    builder(as("app")).build().close();
    assertOnlyBackupsRead();
    String message = assertSays("GRANT USAGE", builder(as("anon"))::build).getMessage();
    server.sql(message.substring(message.indexOf("GRANT USAGE")));
    builder(as("anon")).build().close();
  }

  /** The wall allows no GRANT, and the first two kinds of default privileges need none. */
  @ParameterizedTest
  @FieldSource("DEFAULT_PRIVILEGES")
  void behindDruidsWallBackupsReadItOrTheErrorHasTheStatements(String defaults) throws Exception {
    alterDefaults(defaults);
    try (var pool = server.druid("app", "app")) {
      if (DEFAULT_PRIVILEGES.indexOf(defaults) >= 2) {
        String message = assertSays("run: CREATE SCHEMA", builder(pool)::build).getMessage();
        server.sql(message.substring(message.indexOf("CREATE SCHEMA IF")));
      }
      builder(pool).build().close();
    }
    assertOnlyBackupsRead();
  }

  @Test
  void aTableThatAnEarlierReleaseHasClosedIsOpenedToBackupsOnce() throws Exception {
    alterDefaults(READS_NEW_TABLES);
    server.sql(
        "SET ROLE app",
        "CREATE SCHEMA nivis",
        "CREATE TABLE nivis.nivis_leases (namespace text, key text, value text, PRIMARY KEY (namespace, key))",
        "COMMENT ON TABLE nivis.nivis_leases IS 'Node leases of the nivis ID generator. Do not drop, empty or restore this table,"
            + " or IDs can repeat. Keep migration tools off it.'");
    try (var pool = server.druid("app", "app")) {
      builder(pool).build().close();
      assertEquals(1L, pool.getWallStatMap().get("violationCount"));
    }
    assertThrows(AssertionError.class, PostgresRightsTest::dump);
    builder(as("app")).build().close();
    assertOnlyBackupsRead();
    server.sql("REVOKE ALL ON nivis.nivis_leases FROM backup");
    builder(as("app")).build().close();
    assertThrows(AssertionError.class, PostgresRightsTest::dump);
  }

  /** Half of them may create only on the search path, and the others make the schema nivis. */
  @Test
  void aCrowdMakesOneTableAndHoldsItsLockOverNoRoundTrip() throws Exception {
    int size = 40;
    server.sql(
        "GRANT CREATE ON SCHEMA public TO backup",
        "GRANT pg_read_all_data, pg_write_all_data TO app, backup");
    ExecutorService threads = Executors.newFixedThreadPool(size);
    try (Distance distance = new Distance(server, Duration.ofMillis(10))) {
      List<Future<Nivis>> crowd = new ArrayList<>();
      for (int i = 0; i < size; i++) {
        String user = i % 2 == 0 ? "app" : "backup";
        Callable<Nivis> build =
            builder(new DriverManagerDataSource(distance.jdbcUrl(), user, user))::build;
        crowd.add(threads.submit(build));
      }
      try (var watcher = server.source().getConnection()) {
        while (!crowd.stream().allMatch(Future::isDone)) {
          // A backend's state is seen before its locks, so the two must agree before and after.
          String holder = Server.sql(watcher, IDLE_HOLDER);
          assertTrue(holder == null || !holder.equals(Server.sql(watcher, IDLE_HOLDER)), holder);
          Thread.sleep(3);
        }
      }
      Set<Long> nodes = new HashSet<>();
      for (Future<Nivis> member : crowd) {
        nodes.add(member.get().status().node());
      }
      for (Future<Nivis> member : crowd) {
        threads.submit(
            () -> {
              member.get().close();
              return null;
            });
      }
      threads.shutdown();
      Support.eventually("the releases", threads::isTerminated);
      assertEquals(size, nodes.size());
      assertEquals("1", server.sql("SELECT count(*) FROM pg_class WHERE relname = 'nivis_leases'"));
    } finally {
      threads.shutdownNow();
      server.sql("REVOKE pg_read_all_data, pg_write_all_data FROM app, backup");
    }
  }
}
