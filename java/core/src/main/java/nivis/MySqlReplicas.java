package nivis;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import nivis.NivisException.Kind;

/**
 * Refuses a MySQL replica that takes writes, with one exception. One that was promoted, and was not
 * told to forget its old source, looks for that source again after a restart. It is then the only
 * primary, so those who hold a lease there go on renewing until a source answers it.
 */
final class MySqlReplicas {
  private static final String ALLOW =
      "or set allowReplica if no other server writes to nivis_leases";
  private static final String ADVICE =
      "this server is a replica; use its source, or promote it for good with `STOP REPLICA; RESET REPLICA ALL`, "
          + ALLOW;
  private static final int FUNCTION_REFUSED = 1123;
  private static final int NO_RIGHT = 1227;

  private enum Role {
    PRIMARY,
    REPLICA,
    REPLICA_WITHOUT_A_SOURCE
  }

  /** The server that was last read as a primary, unless it has had a source since. */
  private String lastPrimary;

  /** A server counts each refusal, so after one we do not ask again. */
  private boolean hidesReplication;

  /** Returns a warning for the exception, and null for a primary. */
  String admit(Sql sql, MySqlStatus status, String identity, boolean isHolder) throws SQLException {
    refuseIfOutsideItsGroup(sql, status);
    Role role = roleOf(sql, status);
    if (role == Role.PRIMARY) {
      lastPrimary = identity;
      return null;
    }
    if (identity.equals(lastPrimary)) {
      if (role == Role.REPLICA_WITHOUT_A_SOURCE && isHolder) {
        return "only renewals work, since " + ADVICE;
      }
      lastPrimary = role == Role.REPLICA ? null : lastPrimary;
    }
    throw Kind.STORE_UNAVAILABLE.because(ADVICE);
  }

  /** Such a server is writable after a restart, and its records are old. */
  private static void refuseIfOutsideItsGroup(Sql sql, MySqlStatus status) throws SQLException {
    if (status.get("group_replication_group_name").isEmpty()) {
      return;
    }
    try {
      sql.rows("SELECT group_replication_get_communication_protocol()");
    } catch (SQLException e) {
      if (e.getErrorCode() == FUNCTION_REFUSED && Failures.describe(e).contains("ONLINE")) {
        throw Kind.STORE_UNAVAILABLE.because(
            "this server is not online in its replication group; use a member, or run START GROUP_REPLICATION, "
                + ALLOW);
      }
      // Before 8.0.16, MySQL lacks the function.
      rethrowUnlessFromTheServer(e);
    }
  }

  private Role roleOf(Sql sql, MySqlStatus status) throws SQLException {
    if (hidesReplication) {
      return byStatus(status);
    }
    String version = status.get("version");
    String question =
        version.contains("MariaDB")
            ? "SHOW ALL SLAVES STATUS"
            : version.matches("(5\\.|8\\.0\\.(1?[0-9]|2[01])\\b).*")
                ? "SHOW SLAVE STATUS"
                : "SHOW REPLICA STATUS";
    try (Statement statement = sql.connection().createStatement();
        ResultSet sources = statement.executeQuery(question)) {
      return byThreads(sources);
    } catch (SQLException e) {
      // Another product may not know the question, and says so in a way of its own.
      rethrowUnlessFromTheServer(e);
      hidesReplication = e.getErrorCode() == NO_RIGHT;
      return byStatus(status);
    }
  }

  private static Role byThreads(ResultSet sources) throws SQLException {
    boolean isRunning = false;
    boolean isConnected = false;
    while (sources.next()) {
      for (int i = 1; i <= sources.getMetaData().getColumnCount(); i++) {
        String name = sources.getMetaData().getColumnLabel(i);
        if (name.matches("(Slave|Replica)_(IO|SQL)_Running")) {
          String state = sources.getString(i);
          isRunning |= !"No".equals(state);
          isConnected |= name.contains("IO") && !"No".equals(state) && !"Connecting".equals(state);
        }
      }
    }
    return isConnected ? Role.REPLICA : isRunning ? Role.REPLICA_WITHOUT_A_SOURCE : Role.PRIMARY;
  }

  /**
   * MariaDB tells anyone how many threads apply changes, and whether its unnamed source is
   * connected.
   */
  private static Role byStatus(MySqlStatus status) {
    if (status.get("slaves_running").matches("0?")) {
      return Role.PRIMARY;
    }
    boolean isCutOff =
        status.get("slaves_running").equals("1")
            && status.get("slave_running").equals("OFF")
            && !status.get("slave_heartbeat_period").matches("[0.]*");
    return isCutOff ? Role.REPLICA_WITHOUT_A_SOURCE : Role.REPLICA;
  }

  private static void rethrowUnlessFromTheServer(SQLException e) throws SQLException {
    if (e.getErrorCode() <= 0) {
      throw e;
    }
  }
}
