package nivis;

import java.nio.charset.StandardCharsets;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** Statements on one connection, with every value as text. */
record Sql(Connection connection) {
  /** Runs a statement, and returns how many rows the statement changed. */
  int execute(String statement) throws SQLException {
    try (Statement plain = connection.createStatement()) {
      plain.execute(statement);
      return plain.getUpdateCount();
    }
  }

  /**
   * Runs the statements in one round trip. They are sent as a batch, since Druid's SQL firewall
   * refuses several statements in one text.
   */
  void executeAll(List<String> statements) throws SQLException {
    try (Statement batch = connection.createStatement()) {
      for (String statement : statements) {
        batch.addBatch(statement);
      }
      batch.executeBatch();
    } catch (BatchUpdateException e) {
      // The driver's exception only says that the batch failed. The next exception in the chain is
      // the server's own error.
      throw Objects.requireNonNullElse(e.getNextException(), e);
    }
  }

  /**
   * Runs the statements and a commit in one round trip, so that no lock is held after the round
   * trip. Always returns true, since {@link Refusals#attempt} needs a result that is not null.
   */
  boolean commitAll(List<String> statements) throws SQLException {
    executeAll(Stream.concat(statements.stream(), Stream.of("COMMIT")).toList());
    return true;
  }

  List<String[]> rows(String query, String... values) throws SQLException {
    if (values.length == 0) {
      try (Statement plain = connection.createStatement();
          ResultSet rows = plain.executeQuery(query)) {
        return texts(rows);
      }
    }
    try (PreparedStatement prepared = connection.prepareStatement(query)) {
      for (int i = 0; i < values.length; i++) {
        prepared.setString(i + 1, values[i]);
      }
      try (ResultSet rows = prepared.executeQuery()) {
        return texts(rows);
      }
    }
  }

  String[] row(String query, String... values) throws SQLException {
    List<String[]> rows = rows(query, values);
    if (rows.isEmpty()) {
      throw new SQLException("no row came back");
    }
    return rows.get(0);
  }

  private static List<String[]> texts(ResultSet rows) throws SQLException {
    List<String[]> texts = new ArrayList<>();
    while (rows.next()) {
      String[] row = new String[rows.getMetaData().getColumnCount()];
      for (int i = 0; i < row.length; i++) {
        row[i] =
            rows.getObject(i + 1) instanceof byte[] bytes
                ? new String(bytes, StandardCharsets.UTF_8)
                : rows.getString(i + 1);
      }
      texts.add(row);
    }
    return texts;
  }
}
