package nivis.system;

import static nivis.system.Support.assertSays;
import static nivis.system.Support.eventually;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.alibaba.druid.DbType;
import com.alibaba.druid.pool.DruidDataSource;
import com.alibaba.druid.sql.visitor.ParameterizedOutputVisitorUtils;
import com.zaxxer.hikari.HikariDataSource;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import nivis.Layout;
import nivis.Nivis;
import nivis.NivisException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.transaction.support.TransactionTemplate;

/** What holds on both databases. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class OnAServer {
  static final Duration SHORT = Duration.ofSeconds(1);

  Server server;

  abstract Server startServer() throws Exception;

  /** A query that shows every setting that nivis changes for a while. */
  abstract String sessionQuery();

  /** Creates a user, whose password is its name, who may create tables only in its own schema. */
  abstract void createASchemasOwner(String name) throws SQLException;

  @BeforeAll
  void start() throws Exception {
    server = startServer();
  }

  @AfterAll
  void stop() throws Exception {
    server.remove();
  }

  @BeforeEach
  void dropTheTable() throws SQLException {
    server.sql(
        server.kind == Server.Kind.POSTGRES
            ? "DROP SCHEMA IF EXISTS nivis CASCADE"
            : "DROP TABLE IF EXISTS nivis_leases");
  }

  Nivis.Builder builder() {
    return builder(server.source());
  }

  static Nivis.Builder builder(DataSource source) {
    return Nivis.builder(Layout.TWITTER, source);
  }

  long rustId() throws Exception {
    String output =
        Support.run(
            Support.rust("nivis"), "generate", "--layout", "twitter", "--store", server.url());
    return Long.parseLong(
        output.lines().filter(line -> line.matches("[0-9]+")).findAny().orElseThrow());
  }

  @Test
  void javaAndRustDoNotTakeEachOthersRecordForAChange() throws Exception {
    rustId();
    String byRust = server.record("change");
    builder().build().close();
    assertEquals(byRust, server.record("change"), "another identity than the crate's");

    dropTheTable();
    try (Nivis ids = builder().term(SHORT).build()) {
      String byJava = server.record("change");
      assertTrue(byJava.contains("lanes=spare"), byJava);
      assertNotEquals(ids.status().node(), Layout.TWITTER.decode(rustId()).node());
      Thread.sleep(1_200);
      assertEquals(byJava, server.record("change"), "another identity than the crate's");
    }
  }

  @Test
  void aHolderNoticesARestartAsTheCrateDoesAndGoesOn() throws Exception {
    try (Nivis ids = builder().term(SHORT).build()) {
      server.settle();
      String before = server.record("change");
      long last = ids.nextId();
      server.crash();
      eventually("the lease to run out", () -> !ids.status().isReady());
      assertTrue(assertSays("gave no connection", ids::nextId).isTemporary());
      server.start();
      eventually("a new lease", () -> ids.status().isReady());
      String after = server.record("change");
      assertNotEquals(before, after);
      assertTrue(ids.nextId() > last);
      rustId();
      assertEquals(after, server.record("change"));
    }
  }

  @Test
  void aClosedGeneratorsNodeIsFreeAtOnceAndIdsGoOnAboveItsLead() throws Exception {
    long last = 0;
    try (Nivis ids = builder().pool(5, 5).build()) {
      assertTrue(assertSays("is full", builder().pool(5, 5)::build).isTemporary());
      for (int i = 0; i < 3_000_000; i++) {
        last = ids.nextId();
      }
    }
    assertTrue(server.record("node-5").contains("token=none"));
    try (Nivis ids = builder().pool(5, 5).build();
        Nivis apart = builder().namespace("other").pool(5, 5).build()) {
      assertTrue(ids.nextId() > last);
      assertEquals(5, apart.status().node());
    }
  }

  @Test
  void aCrowdOnAnEmptyDatabaseGetsDifferentNodes() throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(8);
    Set<Long> nodes = new HashSet<>();
    Callable<Nivis> build = builder().pool(0, 7)::build;
    for (Future<Nivis> built : threads.invokeAll(Collections.nCopies(8, build))) {
      try (Nivis ids = built.get()) {
        nodes.add(ids.status().node());
      }
    }
    threads.shutdown();
    assertEquals(8, nodes.size());
  }

  @Test
  void aPoolWithoutAutoCommitKeepsTheClaimAndGetsItsConnectionBackUnchanged() throws Exception {
    try (HikariDataSource pool = Server.pool(server.jdbcUrl(), 1)) {
      pool.setAutoCommit(false);
      String before;
      try (Connection connection = pool.getConnection()) {
        before = Server.sql(connection, sessionQuery());
      }
      try (Nivis ids = builder(pool).build();
          Connection connection = pool.getConnection()) {
        assertTrue(
            String.valueOf(server.record("node-" + ids.status().node())).contains("holder="),
            "the claim was rolled back");
        assertFalse(connection.getAutoCommit());
        assertEquals(before, Server.sql(connection, sessionQuery()));
      }
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void druidWithItsWallRefusesNothingAndKeepsItsConnection(boolean hasAllRights) throws Exception {
    if (!hasAllRights) {
      createASchemasOwner("owner");
    }
    try (DruidDataSource pool =
        hasAllRights ? server.druid("nivis", Server.PASSWORD) : server.druid("owner", "owner")) {
      try (Nivis ids = builder(pool).term(SHORT).build()) {
        long borrowed = pool.getConnectCount();
        eventually("two renewals", () -> pool.getConnectCount() > borrowed + 2);
        assertEquals(0, ids.status().counts().failedRenewals());
      }
      assertEquals(0, pool.getDiscardCount() + pool.getErrorCount());
      assertEquals(0L, pool.getWallStatMap().get("violationCount"));
      // This is what the filter `stat` does under merge-sql, and it logs each failure.
      for (String statement : pool.getSqlStatMap().keySet()) {
        ParameterizedOutputVisitorUtils.parameterize(statement, DbType.of(pool.getDbType()));
      }
      assertFalse(pool.getSqlStatMap().isEmpty());
    } finally {
      if (server.kind == Server.Kind.POSTGRES) {
        server.sql("DROP SCHEMA IF EXISTS owner CASCADE");
      }
    }
  }

  @Test
  void aCallersRollbackDoesNotUndoTheClaim() throws Exception {
    DataSource source = server.source();
    var transactions = new TransactionTemplate(new DataSourceTransactionManager(source));
    try (Nivis ids =
        transactions.execute(
            transaction -> {
              transaction.setRollbackOnly();
              return builder(new TransactionAwareDataSourceProxy(source)).build();
            })) {
      assertFalse(server.record("node-" + ids.status().node()).contains("token=none"));
    }
  }

  @Test
  void callersThatHoldEveryConnectionAreNamedAsTheCause() throws Exception {
    for (long poolTimeout : new long[] {30_000, 250}) {
      try (HikariDataSource pool = Server.pool(server.jdbcUrl(), 1)) {
        pool.setConnectionTimeout(poolTimeout);
        try (Nivis ids = builder(pool).term(SHORT).build()) {
          Connection held = pool.getConnection();
          eventually("the lease to run out", () -> !ids.status().isReady());
          assertSays("callers hold every pooled connection", ids::nextId);
          held.close();
          eventually("a renewal", () -> ids.status().isReady() && ids.status().problem().isEmpty());
        }
      }
    }
  }

  @Test
  void aReservationOfTheCommandIsRespected() throws Exception {
    Support.run(
        Support.rust("nivis"),
        "reserve",
        "--store",
        server.url(),
        "--nodes",
        "0-31",
        "--label",
        "hutool");
    assertSays("reserved:hutool", builder().pool(0, 31)::build);
    try (Nivis ids = builder().pool(0, 32).build()) {
      assertEquals(32, ids.status().node());
    }
  }

  @Test
  void aNamespaceWithAnotherLayoutIsRefused() throws Exception {
    rustId();
    assertFalse(
        assertSays("has the layout", Nivis.builder(Layout.DEFAULT, server.source())::build)
            .isTemporary());
  }

  @Test
  void aDroppedTableIsMadeAgainAndReported() throws Exception {
    try (Nivis ids = builder().term(Duration.ofSeconds(4)).build()) {
      dropTheTable();
      eventually(
          "the warning", () -> ids.status().problem().orElse("").contains("had lost the record"));
      assertFalse(server.record("node-" + ids.status().node()).contains("token=none"));
      assertEquals(1, ids.status().counts().lostRecords());
    }
  }

  @Test
  void aDataSourceThatLeadsToTwoDatabasesIsRefusedBeforeAnyWrite() throws Exception {
    server.sql("CREATE DATABASE tenant");
    DataSource tenant =
        new DriverManagerDataSource(
            server.jdbcUrl().replaceFirst("/[a-z]+$", "/tenant"), "nivis", Server.PASSWORD);
    AtomicInteger turn = new AtomicInteger();
    DataSource inTurn =
        new DelegatingDataSource(tenant) {
          @Override
          public Connection getConnection() throws SQLException {
            return (turn.incrementAndGet() % 2 == 0 ? tenant : server.source()).getConnection();
          }
        };
    assertFalse(assertSays("several databases", builder(inTurn)::build).isTemporary());
    assertThrows(SQLException.class, () -> server.record("layout"));
  }

  @Test
  void aWrongPasswordFailsForGoodAndIsNotShown() {
    NivisException error =
        assertSays(
            "nivis",
            builder(new DriverManagerDataSource(server.jdbcUrl(), "nivis", "wr0ng"))::build);
    assertFalse(error.isTemporary() || error.getMessage().contains("wr0ng"), error.getMessage());
    DataSource noDriver =
        new DriverManagerDataSource("jdbc:nothing://127.0.0.1/shop?password=wr0ng");
    assertFalse(
        assertSays("No suitable driver", builder(noDriver)::build).getMessage().contains("wr0ng"));
  }
}
