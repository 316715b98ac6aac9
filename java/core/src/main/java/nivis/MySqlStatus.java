package nivis;

import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A MySQL server's variables and status, by their names in lower case. The values show which server
 * this is, and whether the server can lose writes.
 */
record MySqlStatus(Map<String, String> values) {
  /** Any user may run these queries, and a variable that the server lacks causes no error. */
  private static final List<String> QUERIES =
      List.of(
          """
          SHOW GLOBAL VARIABLES WHERE variable_name IN (
            'version', 'server_uuid', 'server_id', 'hostname', 'port', 'datadir', 'wsrep_on',
            'group_replication_group_name', 'group_replication_single_primary_mode',
            'innodb_flush_log_at_trx_commit', 'log_bin', 'sync_binlog', 'performance_schema',
            'rpl_semi_sync_master_enabled', 'rpl_semi_sync_source_enabled')""",
          "SELECT 'asked_at', concat(unix_timestamp())",
          """
          SHOW GLOBAL STATUS WHERE variable_name IN (
            'uptime', 'slaves_running', 'slave_running', 'slave_heartbeat_period',
            'wsrep_cluster_state_uuid', 'rpl_semi_sync_master_status', 'rpl_semi_sync_source_status')""");

  static MySqlStatus of(Sql sql) throws SQLException {
    Map<String, String> values = new HashMap<>();
    for (String query : QUERIES) {
      sql.rows(query).stream()
          .filter(row -> row[1] != null)
          .forEach(row -> values.put(row[0].toLowerCase(Locale.ROOT), row[1]));
    }
    return new MySqlStatus(values);
  }

  /** The value of a variable; empty if the server has no variable of this name. */
  String get(String name) {
    return values.getOrDefault(name, "");
  }

  /**
   * A text that identifies the cluster, if the cluster has several writable members. Otherwise the
   * text identifies the server. It is empty for TiDB.
   */
  String identity() {
    String galera = get("wsrep_cluster_state_uuid");
    String group = get("group_replication_group_name");
    if (isTiDb()) {
      return "";
    } else if (!galera.matches("[0-]*") && !get("wsrep_on").equals("OFF")) {
      return galera;
    } else if (!group.isEmpty() && get("group_replication_single_primary_mode").equals("OFF")) {
      return group;
    }
    return Stream.of("server_uuid", "server_id", "hostname", "port", "datadir")
        .map(this::get)
        .collect(Collectors.joining(" "));
  }

  /**
   * When the server started; {@code Long.MIN_VALUE} for TiDB, or if the time is unknown. The result
   * is never later than the true start, since the time is read before the uptime.
   */
  long started() {
    if (isTiDb()
        || !get("uptime").matches("[0-9]{1,10}")
        || !get("asked_at").matches("[0-9]{1,10}")) {
      return Long.MIN_VALUE;
    }
    return (Long.parseLong(get("asked_at")) - Long.parseLong(get("uptime"))) * Micros.SECOND;
  }

  /** Describes a setting or state in which the server can lose a lease; null if there is none. */
  String warning() {
    String risk = " can lose a lease and repeat IDs";
    if (!get("innodb_flush_log_at_trx_commit").matches("1?")) {
      return "innodb_flush_log_at_trx_commit is not 1, so a crash" + risk;
    } else if (get("log_bin").equals("ON") && !get("sync_binlog").matches("1?")) {
      return "sync_binlog is not 1, so a power cut" + risk;
    } else if (isSemisynchronous("enabled") && !isSemisynchronous("status")) {
      return "semisynchronous replication has turned asynchronous, so a failover" + risk;
    }
    return null;
  }

  private boolean isSemisynchronous(String what) {
    return get("rpl_semi_sync_master_" + what).equals("ON")
        || get("rpl_semi_sync_source_" + what).equals("ON");
  }

  /**
   * Whether the server is TiDB. Each server of a TiDB cluster is writable, and a restart of one
   * server loses no writes.
   */
  private boolean isTiDb() {
    return get("version").contains("TiDB");
  }
}
