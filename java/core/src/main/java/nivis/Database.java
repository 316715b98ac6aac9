package nivis;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.List;
import javax.sql.DataSource;
import nivis.NivisException.Kind;

/**
 * The application's {@code DataSource}. Each contact with the database borrows a connection on the
 * lease thread. So a contact is in no caller's transaction, and commits its own writes. The
 * connection goes back with the settings that it had before.
 */
final class Database {
  private static final String POOL_ADVICE =
      "if callers hold every pooled connection, the lease cannot be renewed, so enlarge the pool or give nivis a DataSource of its own";

  /**
   * A wait for a connection is reported as a problem after this time. A connection pool that has a
   * free connection answers far sooner.
   */
  private static final long LONG_WAIT = 500 * Micros.MILLI;

  /** No other process can open a database with such a URL. */
  private static final List<String> IN_MEMORY =
      List.of("jdbc:h2:mem:", "jdbc:hsqldb:mem:", "jdbc:derby:memory:");

  /**
   * A claim on a new node may take as long as this many renewals. The claim needs up to five
   * contacts, and some of those contacts take longer than a renewal.
   */
  private static final int CONTACTS_FOR_A_NODE = 8;

  private static final long LONGEST_RECOVERY = 30 * Micros.SECOND;

  private static final long NOT_WAITING = Long.MAX_VALUE;

  /** Work on the table. */
  interface Work {
    long on(Table table) throws SQLException;
  }

  private final DataSource source;
  private final String namespace;
  private final boolean allowsAReplica;
  private final Events events;
  private final Routing routing = new Routing();
  private final Refusals refusals = new Refusals();
  private final MySqlReplicas replicas = new MySqlReplicas(refusals);
  private volatile long waitingSince = NOT_WAITING;

  /** How long the latest contact kept its connection, or zero if the contact failed. */
  private volatile long latestContact;

  Database(DataSource source, String namespace, boolean allowsAReplica, Events events) {
    this.events = events;
    this.source = source;
    this.namespace = namespace;
    this.allowsAReplica = allowsAReplica;
  }

  long withTable(long timeout, Work work) {
    try {
      while (routing.needsAProbe(source)) {
        borrowFor(timeout, table -> 0);
      }
      return borrowFor(timeout, work);
    } catch (SQLException | RuntimeException e) {
      latestContact = 0;
      NivisException error =
          e instanceof NivisException ours
              ? ours
              : Failures.kindOf(e).because("the database failed: " + Failures.describe(e));
      if (error.kind == Kind.MISCONFIGURED) {
        refusals.forgetAll();
      }
      if (error.kind != Kind.IN_MEMORY) {
        events.failedRenewals.incrementAndGet();
      }
      throw error;
    } finally {
      refusals.endTheContact();
    }
  }

  /** How long a healthy database may need to grant a new node; zero after a failure. */
  long recoveryTime() {
    return Math.min(CONTACTS_FOR_A_NODE * latestContact, LONGEST_RECOVERY);
  }

  /**
   * A message for the user if the lease thread has been waiting long for a connection; otherwise
   * null.
   */
  String longWait() {
    long waited = Micros.subtract(Clocks.SYSTEM.steadyMicros(), waitingSince);
    return waited < LONG_WAIT
        ? null
        : "the DataSource has given no connection for "
            + waited / Micros.MILLI
            + " ms; the database may be down, or "
            + POOL_ADVICE;
  }

  /**
   * Does the work, and starts again on another connection if the pool closes the connection after a
   * refused statement. The loop ends, since each further try leaves out one more optional
   * statement.
   */
  private long borrowFor(long timeout, Work work) throws SQLException {
    while (true) {
      try {
        return borrowOnceFor(timeout, work);
      } catch (Refusals.BorrowAgain e) {
        continue;
      }
    }
  }

  private long borrowOnceFor(long timeout, Work work) throws SQLException {
    try (Connection connection = borrow()) {
      if (IN_MEMORY.stream().anyMatch(("" + connection.getMetaData().getURL())::startsWith)) {
        throw Kind.IN_MEMORY.because(
            "the database is in this JVM's memory, so no node is leased, and IDs are unique only within this JVM");
      }
      long began = Clocks.SYSTEM.steadyMicros();
      boolean autoCommit = connection.getAutoCommit();
      int oldTimeout = replaceTimeout(connection, (int) (timeout / Micros.MILLI));
      try (Table table = open(connection, timeout)) {
        routing.saw(table.place());
        long result = work.on(table);
        latestContact = Clocks.SYSTEM.steadyMicros() - began;
        return result;
      } finally {
        if (!connection.isClosed()) {
          connection.setAutoCommit(autoCommit);
          replaceTimeout(connection, oldTimeout);
        }
      }
    }
  }

  private Connection borrow() {
    waitingSince = Clocks.SYSTEM.steadyMicros();
    try {
      return source.getConnection();
    } catch (SQLException e) {
      String advice = e.getCause() == null && e.getSQLState() == null ? "; " + POOL_ADVICE : "";
      throw Failures.kindOf(e)
          .because("the DataSource gave no connection: " + Failures.describe(e) + advice);
    } finally {
      waitingSince = NOT_WAITING;
    }
  }

  private Table open(Connection connection, long timeout) throws SQLException {
    String product = connection.getMetaData().getDatabaseProductName();
    if (connection.isReadOnly()) {
      throw Kind.MISCONFIGURED.because(
          "the DataSource's connections are read-only; give nivis the primary's");
    }
    // Turning autocommit on also ends a transaction that the connection pool's own first statements
    // have left open.
    connection.setAutoCommit(true);
    return switch (product) {
      case "PostgreSQL" ->
          new Postgres(new Transactions(connection, timeout, refusals), namespace, allowsAReplica);
      case "MySQL", "MariaDB" ->
          new MySql(new Sql(connection), refusals, namespace, allowsAReplica ? null : replicas);
      default ->
          throw Kind.MISCONFIGURED.because(
              "the DataSource leads to "
                  + product
                  + ", and nivis leases from PostgreSQL, MySQL or MariaDB; in tests, use an in-memory database, or a generator from Nivis.withoutStoreForTests");
    };
  }

  /**
   * Sets the connection's network timeout, and returns the previous timeout. Returns 0 if the
   * driver has no such timeout.
   */
  private static int replaceTimeout(Connection connection, int millis) throws SQLException {
    try {
      int old = connection.getNetworkTimeout();
      connection.setNetworkTimeout(Runnable::run, millis);
      return old;
    } catch (SQLFeatureNotSupportedException e) {
      return 0;
    }
  }
}
