package nivis;

import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/**
 * Holders remember a store's reservations, and write back the reservations that the store has lost.
 * The record {@code reserved} changes with each reservation. So a holder reads all records only
 * after that record has changed, or after a {@link Change} of the store.
 */
final class Reservations {
  private final Map<Long, NodeRecord> nodes = new TreeMap<>();

  /** The text of the record {@code reserved} when the nodes were read; or null. */
  private String revision;

  /** The time of the store's latest change when the nodes were read. */
  private long change;

  private boolean isOutOfDate;

  /** Whether the next read must have all records. */
  boolean isOutOfDate() {
    return isOutOfDate;
  }

  /** Notes whether the remembered reservations may differ from the store's reservations. */
  void compare(Contents contents, long latestChange) {
    String present = contents.texts().get(Records.RESERVED);
    isOutOfDate = !Objects.equals(present, revision) || (present != null && latestChange != change);
  }

  /**
   * The next write that puts a lost record back. If no write is needed, remembers the store's
   * reservations and returns null. {@code contents} must have all records.
   */
  Action.Swap restore(Contents contents, long latestChange) {
    String present = contents.texts().get(Records.RESERVED);
    for (Map.Entry<Long, NodeRecord> entry : nodes.entrySet()) {
      NodeRecord ours = entry.getValue();
      NodeRecord found = readable(contents, entry.getKey());
      if (found == null || found.isReserved() || found.wasReserved()) {
        continue;
      }
      // A higher version shows that the reservation was given back, and not lost. But if the store
      // has lost all records, versions start again and show nothing.
      if (present == null || Long.compareUnsigned(found.version(), ours.version()) <= 0) {
        return contents.set(Records.keyOf(entry.getKey()), ours.inPlaceOf(found).text());
      }
    }
    if (present == null && revision != null) {
      return contents.set(Records.RESERVED, revision);
    }
    nodes.clear();
    for (String key : contents.texts().keySet()) {
      Long node = Records.nodeOf(key);
      NodeRecord record = node == null ? null : readable(contents, node);
      if (record != null && record.isReserved()) {
        nodes.put(node, record);
      }
    }
    revision = present;
    change = latestChange;
    isOutOfDate = false;
    return null;
  }

  /** The node's record; null if the record is damaged. A damaged record is never overwritten. */
  private static NodeRecord readable(Contents contents, long node) {
    try {
      return contents.record(node);
    } catch (NivisException e) {
      return null;
    }
  }
}
