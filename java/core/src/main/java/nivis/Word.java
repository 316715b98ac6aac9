package nivis;

import java.util.concurrent.atomic.AtomicLong;

/**
 * The <em>word</em>: the last ID, in one atomic {@code long}. The word only grows, and each ID is
 * returned only by the thread whose CAS wrote that ID. These two rules alone make IDs unique and
 * increasing. If the word's sign bit is set, the generator is closed.
 *
 * <p>No ID pairs the old node with the new node's ceiling: a move changes the word and then raises
 * the ceiling, and a caller reads the word and then the ceiling. If the new ceiling is the lower of
 * the two, the move sets the ceiling before it changes the word.
 */
final class Word {
  /** Results below zero are refusals. This refusal means that the tick has no ID left. */
  static final long FULL = -1;

  /** The next ID is at or past the lease's ceiling. */
  static final long EXPIRED = -2;

  /** The next ID is past the layout's last tick. */
  static final long ENDED = -3;

  static final long CLOSED = -4;

  /**
   * How many times a thread spins after a lost race, if demand is high. That takes about two
   * microseconds, in which the winner of the race keeps the cache line.
   */
  private static final int SPINS = 80;

  /**
   * Demand is high above this many IDs a millisecond, which is all that one node of the usual
   * layout holds. Threads that never pause can make several times as many.
   */
  private static final long HIGH_DEMAND_PER_MILLI = 4096;

  private final Layout layout;
  private final AtomicLong last;

  /** The sequence's lowest bit. Adding this value to an ID raises the sequence by one. */
  private final long stride;

  private final long sequenceMask;

  /**
   * The bits of the sequence that go on counting in the next tick, so that id % n is evenly spread.
   */
  private final long carried;

  /**
   * The first tick that the lease or the layout does not cover. Only one thread changes this field.
   */
  private volatile long ceiling;

  /**
   * The ID at the latest sample of demand. This field and {@code isDemandHigh} only decide whether
   * to pause after a lost race, so a wrong value in either cannot cause a wrong ID.
   */
  private volatile long lastAtSample;

  private volatile boolean isDemandHigh;

  /**
   * The word starts with a full tick and a ceiling of zero, so no call gets an ID before the first
   * {@link #moveTo}.
   */
  Word(Layout layout) {
    this.layout = layout;
    stride = 1L << layout.sequence.shift();
    sequenceMask = layout.sequence.max() * stride;
    carried = (layout.sequence.max() >> 2) * stride;
    last = new AtomicLong(sequenceMask);
  }

  /**
   * The next ID in the word's present tick; {@link #FULL} if that tick is full or the word is
   * closed. The ceiling is not checked, since it was checked when the tick was opened.
   */
  long nextInItsTick() {
    while (true) {
      long old = last.get();
      long next = old + stride;
      if (old < 0 || (next & sequenceMask) == 0) {
        return FULL;
      }
      if (last.compareAndSet(old, next)) {
        return next;
      }
      pauseIfDemandIsHigh();
    }
  }

  /**
   * The next ID in the tick {@code now} or a later tick, or a refusal. No tick after {@code limit}
   * is opened.
   */
  long next(long now, long limit) {
    while (true) {
      long old = last.get();
      if (old < 0) {
        return CLOSED;
      }
      long next = old + stride;
      if (layout.time.read(old) < now || (next & sequenceMask) == 0) {
        long tick = Math.max(layout.time.read(old) + 1, now);
        if (tick >= ceiling) {
          return tick > layout.lastTick ? ENDED : EXPIRED;
        }
        if (tick > limit) {
          return FULL;
        }
        next = compose(tick, layout.nodeOf(old), next);
      }
      if (last.compareAndSet(old, next)) {
        return next;
      }
    }
  }

  /** Moves the word to another node and a later tick. Returns that tick, or a refusal. */
  long moveTo(long node, long floor, long newCeiling, long firstSequence) {
    boolean isFirst = ceiling == 0;
    ceiling = Math.min(ceiling, newCeiling);
    while (true) {
      long old = last.get();
      long tick = Math.max(layout.time.read(old) + 1, floor);
      if (old < 0 || tick > layout.lastTick) {
        return old < 0 ? CLOSED : ENDED;
      }
      long moved = compose(tick, node, isFirst ? firstSequence * stride : old);
      // If the new lease does not cover the tick, the tick is marked as full, so that it gives no
      // IDs.
      if (last.compareAndSet(old, tick < newCeiling ? moved : moved | sequenceMask)) {
        raise(newCeiling);
        return tick;
      }
    }
  }

  void raise(long newCeiling) {
    ceiling = Math.max(ceiling, Math.min(newCeiling, layout.lastTick + 1));
  }

  /**
   * Estimates demand from how far the sequence has advanced since the previous sample. Call this
   * about once a millisecond while IDs are made.
   */
  void sampleDemand(long id) {
    long before = lastAtSample;
    lastAtSample = id;
    // A new tick clears the sequence's top bits, which at worst makes demand look high.
    isDemandHigh =
        ((id - before) & sequenceMask) >> layout.sequence.shift() > HIGH_DEMAND_PER_MILLI;
  }

  void close() {
    last.updateAndGet(old -> old | Long.MIN_VALUE);
  }

  boolean isClosed() {
    return last.get() < 0;
  }

  long tick() {
    return layout.time.read(last.get());
  }

  long node() {
    return layout.nodeOf(last.get());
  }

  long ceiling() {
    return ceiling;
  }

  private long compose(long tick, long node, long sequence) {
    return tick << layout.time.shift() | layout.placeNode(node) | sequence & carried;
  }

  private void pauseIfDemandIsHigh() {
    for (int spins = isDemandHigh ? SPINS : 0; spins > 0; spins--) {
      Thread.onSpinWait();
    }
  }
}
