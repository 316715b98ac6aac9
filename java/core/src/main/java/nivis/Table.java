package nivis;

import java.sql.SQLException;
import java.util.List;

/** One namespace of the table {@code nivis_leases}, through one borrowed connection. */
interface Table extends AutoCloseable {
  String COMMENT =
      "Node leases of the nivis ID generator. Do not drop, empty or restore this table, or IDs can repeat. Backups may read it. Keep migration tools off it.";

  /** A text that tells this server and database apart from others. This method writes nothing. */
  String place() throws SQLException;

  /**
   * Reads the records of these keys, or all records if {@code keys} is null. Creates the table if
   * the table is missing, and refuses a replica.
   *
   * @param isHolder whether the reader only renews or releases a lease, and claims no node
   */
  Contents read(List<String> keys, boolean isHolder) throws SQLException;

  /**
   * Makes a compare-and-swap. Returns true once the write is durable, and false if another writer
   * was first. {@link #read} must be called before this method.
   */
  boolean swap(Action.Swap swap) throws SQLException;

  /** Leaves the connection's session as it was. */
  @Override
  void close() throws SQLException;
}
