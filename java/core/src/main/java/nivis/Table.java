package nivis;

import java.sql.SQLException;
import java.util.List;

/** One namespace of the table {@code nivis_leases}, through one borrowed connection. */
interface Table extends AutoCloseable {
  String COMMENT =
      "Node leases of the nivis ID generator. Do not drop, empty or restore this table, or IDs can repeat. Backups may read it. Keep migration tools off it.";

  /** A text that tells this server and database from others. Asking writes nothing. */
  String place() throws SQLException;

  /**
   * These keys, or all if they are null. It creates the table if that is missing, and refuses a
   * replica.
   *
   * @param isHolder whether the reader has a node, and so claims none
   */
  Contents read(List<String> keys, boolean isHolder) throws SQLException;

  /** True once the write is durable; false if another was first. It must follow a read. */
  boolean swap(Action.Swap swap) throws SQLException;

  /** Leaves the connection's session as it was. */
  @Override
  void close() throws SQLException;
}
