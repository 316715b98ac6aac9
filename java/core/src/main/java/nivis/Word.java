package nivis;

import java.util.concurrent.atomic.AtomicLong;

/**
 * The last ID, in one atomic. It only grows, and each CAS owns the value that it writes, which
 * alone makes IDs unique and increasing. Its sign bit means closed.
 *
 * <p>No ID pairs the old node with the new node's ceiling: a move changes the word and then raises
 * the ceiling, and a caller reads the word and then the ceiling. A lower ceiling is set first.
 */
final class Word {
  /** Results below zero are refusals. This refusal means that the tick has no ID left. */
  static final long FULL = -1;

  /** The next ID is at or past the lease's ceiling. */
  static final long EXPIRED = -2;

  /** The next ID is past the layout's last tick. */
  static final long ENDED = -3;

  static final long CLOSED = -4;

  /** About two microseconds, in which the winner of a race keeps the cache line. */
  private static final int SPINS = 80;

  /** All that the usual layout holds. Threads that never pause serve several times as many. */
  private static final long HIGH_DEMAND_PER_MILLI = 4096;

  private final Layout layout;
  private final AtomicLong last;

  /** The sequence's lowest bit. */
  private final long stride;

  private final long counter;

  /**
   * The bits of the sequence that go on counting in the next tick, so that id % n is evenly spread.
   */
  private final long carried;

  /** The first tick that the lease or the layout does not cover. One thread changes it. */
  private volatile long ceiling;

  /** These two steer the pause after a lost race, for which any value is correct. */
  private volatile long lastAtSample;

  private volatile boolean isDemandHigh;

  /** The first state has a full tick, so that every call meets the ceiling until the first move. */
  Word(Layout layout) {
    this.layout = layout;
    stride = 1L << layout.sequence.shift();
    counter = layout.sequence.max() * stride;
    carried = (layout.sequence.max() >> 2) * stride;
    last = new AtomicLong(counter);
  }

  /** The next ID of the word's own tick. That tick was opened below its ceiling. */
  long nextInItsTick() {
    while (true) {
      long old = last.get();
      long next = old + stride;
      if (old < 0 || (next & counter) == 0) {
        return FULL;
      }
      if (last.compareAndSet(old, next)) {
        return next;
      }
      pauseIfDemandIsHigh();
    }
  }

  /** The next ID in the tick {@code now} or later. It opens no tick after {@code limit}. */
  long next(long now, long limit) {
    while (true) {
      long old = last.get();
      if (old < 0) {
        return CLOSED;
      }
      long next = old + stride;
      if (layout.time.read(old) < now || (next & counter) == 0) {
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

  /** Goes on with another node, in a later tick, and returns that tick or a refusal. */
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
      // A tick that the new lease does not cover is left without IDs.
      if (last.compareAndSet(old, tick < newCeiling ? moved : moved | counter)) {
        raise(newCeiling);
        return tick;
      }
    }
  }

  void raise(long newCeiling) {
    ceiling = Math.max(ceiling, Math.min(newCeiling, layout.lastTick + 1));
  }

  /** To be called about once a millisecond while IDs are made. */
  void sampleDemand(long id) {
    long before = lastAtSample;
    lastAtSample = id;
    // A new tick clears the sequence's top bits, which at worst makes demand look high.
    isDemandHigh = ((id - before) & counter) >> layout.sequence.shift() > HIGH_DEMAND_PER_MILLI;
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
