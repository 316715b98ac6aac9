package nivis;

import java.util.ArrayDeque;
import java.util.Deque;

/**
 * One claim on a node, and the records that the claim has written.
 *
 * <p>Each write has a new random token. So if a snapshot makes two copies of one holder, the copy
 * that renews second finds a record that it did not write.
 */
final class Claim {
  /**
   * A claim remembers this many writes with an unknown result. If an older write still reaches the
   * store, its record looks like that of another holder. The claim then gives the node up, which is
   * safe.
   */
  private static final int MOST_UNSURE_WRITES = 64;

  enum Phase {
    CLAIMING,
    GIVING_BACK,
    HOLDING
  }

  /** A random number, which is the upper half of each token of this claim. */
  final long id;

  final long node;

  Limit limit;

  Phase phase = Phase.CLAIMING;

  /** The store's latest change, as it was known when the node was chosen or last granted. */
  long lastChange;

  /**
   * The size of the crowd at the latest count, if the claim is a placeholder, as {@link Crowd}
   * explains. For any other claim it is -1.
   */
  long placeholderCrowd = -1;

  /** The record that showed the node to be free. */
  private final NodeRecord before;

  private NodeRecord acknowledged;

  /** The records that were written after the acknowledged record, with an unknown result. */
  private final Deque<NodeRecord> unsure = new ArrayDeque<>();

  private boolean isForgotten;

  Claim(long id, long node, NodeRecord before, Limit limit, long lastChange) {
    this.id = id;
    this.node = node;
    this.before = before;
    this.limit = limit;
    this.lastChange = lastChange;
  }

  /** The start of the lease. No earlier ID of the node has reached this time. */
  long floor() {
    return before.ceiling();
  }

  /**
   * The latest ceiling that the store has acknowledged; {@code Long.MIN_VALUE} if there is none.
   */
  long ceiling() {
    return acknowledged == null ? Long.MIN_VALUE : acknowledged.ceiling();
  }

  boolean hasWritten() {
    return acknowledged != null || !unsure.isEmpty();
  }

  /** Whether another claimant has got to the node first. */
  boolean isOvertaken(Contents contents) {
    NodeRecord record = contents.record(node);
    return !wrote(record) && !record.equals(before);
  }

  /** Whether another holder has the node now, or has had the node since this claim got it. */
  boolean isLost(Contents contents, long granted) {
    NodeRecord record = contents.record(node);
    boolean isHarmless =
        record.token() == null ? record.ceiling() < granted : record.token().claim() == id;
    return !wrote(record) && !(isHarmless && compareVersion(record) < 0);
  }

  /**
   * Whether the store lacks an acknowledged write that the store still had at the previous call of
   * this method.
   */
  boolean isNewlyForgotten(Contents contents) {
    NodeRecord record = contents.record(node);
    boolean wasForgotten = isForgotten;
    isForgotten = compareVersion(record) <= 0 && !wrote(record);
    return isForgotten && !wasForgotten;
  }

  /**
   * Whether the store shows this claim's latest acknowledged write, and that write has a ceiling of
   * at least {@code due}.
   */
  boolean isConfirmed(Contents contents, long due) {
    return contents.record(node).equals(acknowledged) && ceiling() >= due;
  }

  /** The write that leases the node up to {@code wanted}. The write never lowers the ceiling. */
  Action.Swap write(Contents contents, long wanted, long nonce, String holder) {
    NodeRecord old = contents.record(node);
    long ceiling = Micros.upToMillis(Math.max(wanted, Math.max(old.ceiling(), ceiling())));
    long version = compareVersion(old) > 0 ? old.version() : version();
    if (unsure.size() == MOST_UNSURE_WRITES) {
      unsure.removeFirst();
    }
    unsure.addLast(new NodeRecord(ceiling, new NodeRecord.Token(id, nonce), version + 1, holder));
    return set(contents, unsure.getLast());
  }

  /** Takes note of an acknowledged write. Returns false if the write is not of this claim. */
  boolean acknowledged(Action.Swap swap) {
    if (!isLatest(swap)) {
      return false;
    }
    acknowledged = unsure.getLast();
    unsure.clear();
    return true;
  }

  void refused(Action.Swap swap) {
    if (isLatest(swap)) {
      unsure.removeLast();
    }
  }

  /**
   * The write that frees the node from {@code usedUntil} on, but never from before the floor.
   * Returns null if this claim did not write the node's present record.
   */
  Action.Swap release(Contents contents, long usedUntil) {
    NodeRecord record = contents.record(node);
    return wrote(record) ? set(contents, record.next(Math.max(floor(), usedUntil), null)) : null;
  }

  /**
   * The write that raises the ceiling in the node's record to {@code ceiling}, and keeps the
   * record's token. The write is needed if the store has forgotten this claim's lease. Returns null
   * if the record's ceiling is high enough.
   */
  Action.Swap restoreCeiling(Contents contents, long ceiling) {
    NodeRecord record = contents.record(node);
    return record.ceiling() < ceiling ? set(contents, record.next(ceiling, record.token())) : null;
  }

  private Action.Swap set(Contents contents, NodeRecord record) {
    return contents.set(Records.keyOf(node), record.text());
  }

  private boolean isLatest(Action.Swap swap) {
    return swap.key().equals(Records.keyOf(node))
        && !unsure.isEmpty()
        && unsure.getLast().text().equals(swap.text());
  }

  private boolean wrote(NodeRecord record) {
    return record.equals(acknowledged) || unsure.contains(record);
  }

  private long version() {
    return acknowledged == null ? 0 : acknowledged.version();
  }

  private int compareVersion(NodeRecord record) {
    return Long.compareUnsigned(record.version(), version());
  }
}
