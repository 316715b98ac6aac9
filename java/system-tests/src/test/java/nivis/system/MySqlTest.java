package nivis.system;

import static nivis.system.Support.assertSays;
import static nivis.system.Support.eventually;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.alibaba.druid.filter.FilterAdapter;
import com.alibaba.druid.filter.FilterChain;
import com.alibaba.druid.proxy.jdbc.ResultSetProxy;
import com.alibaba.druid.proxy.jdbc.StatementProxy;
import com.zaxxer.hikari.HikariDataSource;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import nivis.Nivis;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

class MySqlTest extends OnAServer {
  @Override
  Server startServer() throws Exception {
    return new Server(Server.Kind.MYSQL, "--default-time-zone=+08:00");
  }

  @Override
  String sessionQuery() {
    return "SELECT concat_ws(' ', @@time_zone, @@innodb_lock_wait_timeout, @@lock_wait_timeout, @@sql_mode, @@sql_select_limit, @@autocommit)";
  }

  @Override
  void createASchemasOwner(String name) throws SQLException {
    server.sql(
        "CREATE USER " + name + " IDENTIFIED BY '" + name + "'", "GRANT ALL ON shop.* TO " + name);
  }

  @Test
  void aUserWhoMayNotCreateTheTableIsGivenTheStatement() throws Exception {
    server.sql(
        "CREATE USER writer IDENTIFIED BY 'writer'",
        "GRANT SELECT, INSERT, UPDATE ON shop.* TO writer");
    try (var pool = server.druid("writer", "writer")) {
      String message = assertSays("run: CREATE TABLE", builder(pool)::build).getMessage();
      server.sql(message.substring(message.indexOf("CREATE TABLE")));
      builder(pool).build().close();
    }
  }

  @Test
  void aTransactionThatTheSessionBeginsByItselfHoldsNoWriteBack() throws Exception {
    createASchemasOwner("chained");
    builder().build().close();
    server.sql("SET GLOBAL init_connect = 'SET completion_type = 1; BEGIN'");
    try (Nivis ids =
        builder(new DriverManagerDataSource(server.jdbcUrl(), "chained", "chained"))
            .pool(7, 7)
            .build()) {
      assertTrue(String.valueOf(server.record("node-" + ids.status().node())).contains("holder="));
    } finally {
      server.sql("SET GLOBAL init_connect = ''");
    }
  }

  /** The error is that of Percona XtraDB Cluster, after which HikariCP closes the connection. */
  @Test
  void aServerWithoutNamedLocksIsAskedOnce() throws Exception {
    AtomicInteger refusals = new AtomicInteger();
    try (var percona = server.druid("nivis", Server.PASSWORD);
        var pool = new HikariDataSource()) {
      percona
          .getProxyFilters()
          .add(
              new FilterAdapter() {
                @Override
                public ResultSetProxy statement_executeQuery(
                    FilterChain chain, StatementProxy statement, String sql) throws SQLException {
                  if (sql.contains("get_lock")) {
                    refusals.incrementAndGet();
                    throw new SQLException(
                        "Percona-XtraDB-Cluster prohibits use of GET_LOCK", "HY000", 1105);
                  }
                  return chain.statement_executeQuery(statement, sql);
                }
              });
      pool.setDataSource(percona);
      pool.setMaximumPoolSize(1);
      try (Nivis ids = builder(pool).build()) {
        assertEquals(0, ids.status().counts().failedRenewals());
      }
      assertEquals(1, refusals.get());
      assertEquals(1, percona.getCloseCount(), "HikariCP has closed no connection");
    }
  }

  @Test
  void connectorJSeesTheSameStoreAsTheCrate() throws Exception {
    rustId();
    String byRust = server.record("change");
    try (HikariDataSource pool = Server.pool(server.jdbcUrl("mysql"), 1);
        Nivis ids = builder(pool).build()) {
      assertEquals(byRust, server.record("change"));
      assertTrue(ids.status().isReady() && ids.status().problem().isEmpty());
    }
  }

  @Test
  void aLogicalRestoreCountsAsAChange() throws Exception {
    builder().build().close();
    server.settle();
    String before = server.record("change");
    Thread.sleep(1_100);
    server.sql(
        "CREATE TABLE dump LIKE nivis_leases",
        "INSERT INTO dump SELECT * FROM nivis_leases",
        "DROP TABLE nivis_leases",
        "RENAME TABLE dump TO nivis_leases");
    builder().build().close();
    String after = server.record("change");
    assertNotEquals(before, after);
    rustId();
    assertEquals(after, server.record("change"));
  }

  @Test
  void aReadOnlyServerIsRefused() throws Exception {
    server.sql("SET GLOBAL read_only = ON");
    try {
      assertSays("read-only replica", builder().allowReplica(true)::build);
    } finally {
      server.sql("SET GLOBAL read_only = OFF");
    }
  }

  @Test
  void aReplicaWithoutASourceTakesRenewalsButNoClaim() throws Exception {
    boolean isMariaDb = server.sql("SELECT version()").contains("MariaDB");
    String source = isMariaDb ? "MASTER" : "SOURCE";
    server.sql("CREATE USER app IDENTIFIED BY 'app'", "GRANT ALL ON shop.* TO app");
    try (Nivis holder = builder().term(Duration.ofSeconds(3)).build()) {
      server.sql(
          "CHANGE "
              + (isMariaDb ? "MASTER" : "REPLICATION SOURCE")
              + " TO "
              + source
              + "_HOST = '127.0.0.1', "
              + source
              + "_USER = 'nobody', "
              + source
              + "_PORT = "
              + Support.freePort(),
          "START REPLICA");
      assertSays("is a replica", builder()::build);
      try (var pool = server.druid("nivis", Server.PASSWORD)) {
        assertSays("is a replica", builder(pool)::build);
      }
      server.sql(
          "CREATE ROLE monitoring",
          "GRANT "
              + (isMariaDb ? "SLAVE MONITOR" : "REPLICATION CLIENT")
              + " ON *.* TO monitoring");
      createASchemasOwner("watcher");
      server.sql(
          "GRANT monitoring TO watcher",
          "SET DEFAULT ROLE monitoring " + (isMariaDb ? "FOR" : "TO") + " watcher");
      assertSays(
          "is a replica",
          builder(new DriverManagerDataSource(server.jdbcUrl(), "watcher", "watcher"))::build);
      if (isMariaDb) {
        assertSays(
            "is a replica",
            builder(new DriverManagerDataSource(server.jdbcUrl(), "app", "app"))::build);
      }
      String key = "node-" + holder.status().node();
      String before = server.record(key);
      eventually(
          "a renewal",
          () ->
              !server.record(key).equals(before)
                  && holder.status().problem().orElse("").contains("only renewals"));
      builder().allowReplica(true).build().close();
    } finally {
      server.sql("STOP REPLICA", "RESET REPLICA ALL");
    }
  }

  @Test
  void aTableThatCouldLoseOrMixUpRecordsIsRefused() throws Exception {
    server.sql(
        "CREATE TABLE nivis_leases (namespace varchar(64), `key` varchar(64), value text) ENGINE = MyISAM");
    assertSays("does not use InnoDB", builder()::build);
    server.sql("ALTER TABLE nivis_leases ENGINE = InnoDB");
    assertSays("with a collation", builder()::build);
  }

  @Test
  void aServerThatCanLoseACommitGetsAWarning() throws Exception {
    server.sql("SET GLOBAL innodb_flush_log_at_trx_commit = 2");
    try (Nivis ids = builder().build()) {
      assertTrue(ids.status().problem().orElseThrow().contains("innodb_flush_log_at_trx_commit"));
    } finally {
      server.sql("SET GLOBAL innodb_flush_log_at_trx_commit = 1");
    }
  }
}
