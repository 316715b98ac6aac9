package nivis;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import nivis.NivisException.Kind;
import nivis.Refusals.Span;

/**
 * Refuses a MySQL replica that accepts writes, with one exception.
 *
 * <p>A replica may have been promoted to primary without being told to forget its old source. After
 * a restart, that server looks for the old source again, and so seems to be a replica. But the
 * server is still the only primary. So holders that have a lease there may go on renewing, until
 * the server connects to a source.
 */
final class MySqlReplicas {
  private static final String ALLOW =
      "or set allowReplica if no other server writes to nivis_leases";
  private static final String ADVICE =
      "this server is a replica; use its source, or promote it for good with `STOP REPLICA; RESET REPLICA ALL`, "
          + ALLOW;
  private static final int FUNCTION_REFUSED = 1123;

  /**
   * Error codes that will not go away: the user has no right to a statement or a table; or the
   * server has no such syntax, table, function or feature.
   */
  private static final Set<Integer> PERMANENT_REFUSALS =
      Set.of(1227, 1142, 1044, 1370, 1064, 1146, 1305, 1235, 1105);

  private static final Pattern MAY_READ_ALL = globalRight("SELECT");
  private static final Pattern MAY_SEE_SOURCES =
      globalRight("SUPER|REPLICATION CLIENT|SLAVE MONITOR|REPLICA MONITOR");

  /** What SHOW REPLICA STATUS says, in a form that Druid can parse. */
  private static final String THREADS =
      """
      SELECT c.service_state AS Replica_IO_Running, a.service_state AS Replica_SQL_Running
      FROM performance_schema.replication_connection_status c
      JOIN performance_schema.replication_applier_status a ON a.channel_name = c.channel_name
      WHERE c.channel_name NOT IN ('group_replication_applier', 'group_replication_recovery')""";

  private enum Role {
    PRIMARY,
    REPLICA,
    REPLICA_WITHOUT_A_SOURCE
  }

  /**
   * The identity of the server that was last read as a primary. It is cleared when that server is
   * found connected to a source.
   */
  private String lastPrimary;

  private final Refusals refusals;

  /**
   * This user's grants, so that statements which the user may not run are not sent. A refused
   * statement can make the pool close the connection and log an error.
   */
  private List<String[]> grants;

  MySqlReplicas(Refusals refusals) {
    this.refusals = refusals;
  }

  /**
   * Returns null for a primary. Returns a warning for a promoted replica on which only renewals are
   * allowed. Throws for any other replica.
   */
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

  /**
   * Throws if the server belongs to a replication group but is not online in the group. Such a
   * server is writable after a restart, and its records are out of date.
   */
  private void refuseIfOutsideItsGroup(Sql sql, MySqlStatus status) throws SQLException {
    if (status.get("group_replication_group_name").isEmpty()) {
      return;
    }
    // Before 8.0.16, MySQL lacks the function.
    String question = "SELECT group_replication_get_communication_protocol()";
    refusals.attempt(
        question,
        sql.connection(),
        error -> {
          if (error.getErrorCode() == FUNCTION_REFUSED
              && Failures.describe(error).contains("ONLINE")) {
            throw Kind.STORE_UNAVAILABLE.because(
                "this server is not online in its replication group; use a member, or run START GROUP_REPLICATION, "
                    + ALLOW);
          }
          return judge(error);
        },
        () -> sql.rows(question));
  }

  private Role roleOf(Sql sql, MySqlStatus status) throws SQLException {
    if (grants == null) {
      grants =
          refusals.attempt(
              "grants", sql.connection(), MySqlReplicas::judge, () -> sql.rows("SHOW GRANTS"));
    }
    for (String question : questions(status)) {
      Role role =
          refusals.attempt(
              question, sql.connection(), MySqlReplicas::judge, () -> ask(sql, question));
      if (role != null) {
        return role;
      }
    }
    return byStatus(status);
  }

  /**
   * The statements that can show whether the server is a replica, in the order to try them. Druid
   * can parse only {@link #THREADS} and SHOW SLAVE STATUS, so other statements are used only where
   * those two are not enough.
   */
  private List<String> questions(MySqlStatus status) {
    String version = status.get("version");
    boolean isMariaDb = version.contains("MariaDB");
    List<String> questions = new ArrayList<>();
    if (!isMariaDb && status.get("performance_schema").equals("ON") && mayHave(MAY_READ_ALL)) {
      questions.add(THREADS);
    }
    if (mayHave(MAY_SEE_SOURCES)) {
      if (isMariaDb && byStatus(status) != Role.PRIMARY) {
        questions.add("SHOW ALL SLAVES STATUS");
      } else {
        boolean hasTheOldWords = isMariaDb || version.matches("(5|8\\.[0-3])\\..*");
        questions.add(hasTheOldWords ? "SHOW SLAVE STATUS" : "SHOW REPLICA STATUS");
      }
    }
    return questions;
  }

  private boolean mayHave(Pattern right) {
    return grants == null || grants.stream().anyMatch(row -> right.matcher(row[0]).find());
  }

  private static Pattern globalRight(String names) {
    return Pattern.compile("\\b(ALL PRIVILEGES|" + names + ")\\b.* ON \\*\\.\\* TO ");
  }

  private static Role ask(Sql sql, String question) throws SQLException {
    try (Statement statement = sql.connection().createStatement();
        ResultSet sources = statement.executeQuery(question)) {
      return byThreads(sources);
    }
  }

  private static Role byThreads(ResultSet sources) throws SQLException {
    boolean isRunning = false;
    boolean isConnected = false;
    while (sources.next()) {
      for (int i = 1; i <= sources.getMetaData().getColumnCount(); i++) {
        String name = sources.getMetaData().getColumnLabel(i);
        if (name.matches("(Slave|Replica)_(IO|SQL)_Running")) {
          String state = String.valueOf(sources.getString(i));
          isRunning |= !state.matches("No|OFF");
          isConnected |= name.contains("IO") && !state.matches("No|OFF|Connecting|CONNECTING");
        }
      }
    }
    return isConnected ? Role.REPLICA : isRunning ? Role.REPLICA_WITHOUT_A_SOURCE : Role.PRIMARY;
  }

  /**
   * Finds the role from status variables alone. MariaDB tells any user how many threads apply
   * changes, and whether the source without a name is connected.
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

  /**
   * Decides for how long a statement is not sent again after this error. A server that only
   * imitates MySQL may not know the statement, and may answer with any error code.
   */
  private static Span judge(SQLException error) {
    if (PERMANENT_REFUSALS.contains(error.getErrorCode()) || Failures.isFromTheWall(error)) {
      return Span.PERMANENT;
    }
    boolean isFromTheServer =
        error.getErrorCode() > 0 && !String.valueOf(error.getSQLState()).matches("08.*|70100");
    return isFromTheServer ? Span.THIS_CONTACT : Span.NONE;
  }
}
