package nivis.system;

import static nivis.system.Support.assertSays;
import static nivis.system.Support.eventually;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import nivis.Nivis;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.datasource.lookup.IsolationLevelDataSourceRouter;

class PostgresTest extends OnAServer {
  @Override
  Server startServer() throws Exception {
    return new Server(
        Server.Kind.POSTGRES,
        "-c",
        "wal_level=logical",
        "-c",
        "default_transaction_isolation=serializable");
  }

  @Override
  String sessionQuery() {
    return "SELECT string_agg(setting, ' ' ORDER BY name) FROM pg_settings";
  }

  @Override
  void createASchemasOwner(String name) throws SQLException {
    server.sql(
        "CREATE ROLE " + name + " LOGIN PASSWORD '" + name + "'",
        "CREATE SCHEMA AUTHORIZATION " + name);
  }

  @Test
  void aUserWhoMayNotCreateTheTableIsGivenTheStatements() throws Exception {
    server.sql(
        "CREATE ROLE \"Writer\" LOGIN PASSWORD 'writer'",
        "REVOKE CREATE ON SCHEMA public FROM PUBLIC");
    try (var pool = server.druid("Writer", "writer")) {
      String message = assertSays("run: CREATE SCHEMA", builder(pool)::build).getMessage();
      server.sql(message.substring(message.indexOf("CREATE SCHEMA")));
      builder(pool).build().close();
    }
  }

  /** The error is that of YugabyteDB, after which HikariCP closes the connection. */
  @Test
  void aServerWithoutAdvisoryLocksOrAStartTimeIsAskedOnceForEachUse() throws Exception {
    String refuses =
        " LANGUAGE plpgsql AS $$ BEGIN PERFORM nextval('other.refusals'); RAISE feature_not_supported; END $$";
    server.sql(
        "CREATE SCHEMA other",
        "CREATE SEQUENCE other.refusals",
        "CREATE FUNCTION other.pg_advisory_xact_lock(int, int) RETURNS void" + refuses,
        "CREATE FUNCTION other.pg_postmaster_start_time() RETURNS timestamptz" + refuses);
    try (var pool = Server.pool(server.jdbcUrl() + "?currentSchema=other,pg_catalog", 1)) {
      String asked;
      try (Nivis ids = builder(pool).build()) {
        assertEquals(0, ids.status().counts().failedRenewals());
        asked = server.sql("SELECT last_value FROM other.refusals WHERE is_called");
      }
      assertEquals(asked, server.sql("SELECT last_value FROM other.refusals"));
    } finally {
      server.sql("DROP SCHEMA other CASCADE");
    }
  }

  @Test
  void theTableIsTheCratesAndIsCreatedUnderTheSameLock() throws Exception {
    String shape =
        "SELECT concat(obj_description('nivis.nivis_leases'::regclass), string_agg(concat(column_name, data_type, is_nullable), ' '"
            + " ORDER BY ordinal_position)) FROM information_schema.columns WHERE table_name = 'nivis_leases'";
    rustId();
    String byRust = server.sql(shape);
    dropTheTable();
    CompletableFuture<Nivis> built;
    try (Connection other = server.source().getConnection()) {
      Server.sql(other, "SELECT pg_advisory_lock(1852405353, 8)");
      built = CompletableFuture.supplyAsync(builder()::build);
      eventually(
          "a wait for the lock",
          () ->
              server.sql("SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted")
                  != null);
    }
    built.get().close();
    assertEquals(byRust, server.sql(shape));
  }

  @Test
  void aTableOutsideTheSearchPathIsNotMadeASecondTime() throws Exception {
    server.sql(
        "CREATE SCHEMA elsewhere",
        "CREATE TABLE elsewhere.nivis_leases (namespace text, key text, value text, PRIMARY KEY (namespace, key))");
    try {
      assertSays("already has the table elsewhere.nivis_leases", builder()::build);
      builder(
              new DriverManagerDataSource(
                  server.jdbcUrl() + "?currentSchema=elsewhere", "nivis", Server.PASSWORD))
          .build()
          .close();
      assertEquals("3", server.sql("SELECT count(*) FROM elsewhere.nivis_leases"));
    } finally {
      server.sql("DROP SCHEMA elsewhere CASCADE");
    }
  }

  @Test
  void aSubscriberAndAStandbyAreRefused() throws Exception {
    Server replica = new Server(Server.Kind.POSTGRES);
    try {
      builder().build().close();
      builder(replica.source()).build().close();
      server.sql("CREATE PUBLICATION leases FOR TABLE nivis.nivis_leases");
      replica.sql(
          "CREATE SUBSCRIPTION leases CONNECTION '"
              + server.url()
              + "' PUBLICATION leases WITH (copy_data = false)");
      try (var pool = replica.druid("nivis", Server.PASSWORD)) {
        assertSays("is a replica", builder(pool)::build);
        replica.sql("ALTER SUBSCRIPTION leases DISABLE");
        builder(pool).build().close();
        replica.sql("ALTER SUBSCRIPTION leases ENABLE");
      }
      builder(replica.source()).allowReplica(true).build().close();
      replica.restartAsAStandby();
      assertSays("is a standby", builder(replica.source()).allowReplica(true)::build);
    } finally {
      replica.remove();
    }
  }

  @Test
  void aCommitWhoseWaitForTheStandbyIsCancelledGrantsNothing() throws Exception {
    try (Nivis ids = builder().term(SHORT).build()) {
      server.sql(
          "ALTER SYSTEM SET synchronous_standby_names = 'absent'", "SELECT pg_reload_conf()");
      try {
        eventually(
            "the lease to run out",
            () -> {
              server.sql(
                  "SELECT count(pg_cancel_backend(pid)) FROM pg_stat_activity WHERE wait_event = 'SyncRep'");
              return !ids.status().isReady()
                  && ids.status().problem().orElse("").contains("may not be durable");
            });
      } finally {
        server.sql("ALTER SYSTEM RESET synchronous_standby_names", "SELECT pg_reload_conf()");
      }
      eventually("a renewal", () -> ids.status().isReady());
    }
  }

  @Test
  void springsRoutersAndSingleConnectionsAreRefused() {
    var router = new IsolationLevelDataSourceRouter();
    router.setTargetDataSources(Map.of());
    router.setDefaultTargetDataSource(server.source());
    router.afterPropertiesSet();
    assertSays("routes to several databases", builder(router)::build);
    assertSays(
        "routes to several databases", builder(new LazyConnectionDataSourceProxy(router))::build);
    assertSays(
        "callers' transactions",
        builder(new SingleConnectionDataSource(server.jdbcUrl(), "nivis", Server.PASSWORD, true))
            ::build);
  }
}
