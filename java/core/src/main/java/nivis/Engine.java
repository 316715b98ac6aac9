package nivis;

import java.lang.ref.WeakReference;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import nivis.NivisException.Kind;

/**
 * The word and the clocks together: everything that making an ID touches.
 *
 * <p>The first call in each millisecond compares the clocks and the lease. The others only check
 * that the millisecond is still the same; with a cached clock, a thread does even that.
 *
 * <p>A grant writes the ceiling, the jump and the jump limit in this order, and a call reads them
 * in the other. So who follows a jump sees the ceiling that covers it, and a restored snapshot
 * makes no ID of its old node and time.
 */
final class Engine {
  private static final long UNCHECKED = Long.MIN_VALUE;

  final Layout layout;
  final Word word;
  final Events events;
  private final Clocks clocks;
  private final boolean isCached;
  private final long maxLead;
  private final WeakReference<Object> owner;
  private final Offset offset = new Offset();

  /**
   * The line through the latest borrowed tick, so that a rollback during a lead causes no pause
   * either.
   */
  private final Offset lead = new Offset();

  /** The wall clock's millisecond in which the word's tick is known to be on time. */
  private volatile long checkedMillis = UNCHECKED;

  /** The wall clock minus steady time, as IDs may follow it. */
  private volatile long grantedJump;

  /**
   * If the wall clock gets further ahead of steady time than this, IDs stop until the store
   * answers.
   */
  private volatile long jumpLimit;

  /** How often the store has granted something. */
  private final AtomicLong grants = new AtomicLong();

  /** That count, when a call last waited for the next grant in vain. */
  private volatile long grantsAtOutage = -1;

  private volatile Thread leaseThread;

  /** The cached clock's thread, while it sleeps until the next call. */
  private volatile Thread idleTicker;

  /** The engine makes no ID before {@link #moveTo}, and closes itself once its owner is garbage. */
  Engine(
      Layout layout, Clocks clocks, boolean isCached, long maxLead, Events events, Object owner) {
    this.events = events;
    this.layout = layout;
    this.clocks = clocks;
    this.isCached = isCached;
    this.maxLead = maxLead;
    this.owner = new WeakReference<>(owner);
    word = new Word(layout);
    Now now = readClocks();
    if (now.wall() < layout.epoch) {
      throw Kind.TIME_OUT_OF_RANGE.because(
          "the layout's epoch, "
              + Micros.toInstant(layout.epoch)
              + ", is later than the time, "
              + Micros.toInstant(now.wall()));
    }
    if (layout.tickAt(now.wall()) > layout.lastTick) {
      throw explain(Word.ENDED);
    }
    grantedJump = now.wallMinusSteady();
    jumpLimit = now.wallMinusSteady() + Now.LEAST_RESTORE;
  }

  /** An ID, or one of the word's refusals. It never waits, locks or allocates. */
  long next() {
    if (isCached ? checkedMillis != UNCHECKED : clocks.wallMillis() == checkedMillis) {
      long id = word.nextInItsTick();
      if (id >= 0) {
        return id;
      }
    }
    return nextByClocks();
  }

  private long nextByClocks() {
    long limit = jumpLimit;
    long millis = clocks.wallMillis();
    long steady = clocks.steadyMicros();
    long seen = millis * Micros.MILLI;
    long wall = Now.wallWithoutJump(seen, steady, grantedJump);
    // This may be one of several copies of a snapshot, which only the store can tell.
    long id = seen - steady > limit && !word.isClosed() ? Word.EXPIRED : nextAt(wall, steady);
    if (id == Word.EXPIRED || wall != seen) {
      LockSupport.unpark(leaseThread);
    }
    if (id >= 0 && millis != checkedMillis) {
      word.sampleDemand(id);
      checkedMillis = millis;
      LockSupport.unpark(idleTicker);
    }
    return id;
  }

  private long nextAt(long wall, long steady) {
    long time = Math.max(wall, offset.at(steady));
    long tick = layout.tickAt(time);
    // A time that no ID can carry leaves no trace.
    if (tick < word.ceiling()) {
      offset.reach(time, steady);
    }
    long limit = layout.tickAt(Math.max(wall + maxLead, lead.at(steady)));
    long id = word.next(tick, Math.max(tick, limit));
    if (id >= 0 && layout.time.read(id) > tick) {
      lead.reach(layout.startOf(layout.time.read(id)), clocks.steadyMicros());
    }
    return id;
  }

  /** The generator's place in time. */
  Now now() {
    long wordTime = layout.startOf(word.tick());
    Now now = readClocks();
    events.observe(now);
    return new Now(now.wall(), now.steady(), Math.max(now.reached(), wordTime));
  }

  /** A pause between the two clocks, as for garbage collection, must not look like a jump. */
  private Now readClocks() {
    while (true) {
      long before = clocks.steadyMicros();
      long wall = clocks.wallMillis() * Micros.MILLI;
      long steady = clocks.steadyMicros();
      if (steady - before < Now.LEAST_JUMP / 2) {
        return new Now(wall, steady, offset.at(steady));
      }
    }
  }

  /** Goes on with another node, and returns a time that no ID of the node before has reached. */
  long moveTo(long node, long floor, long ceiling) {
    // A hash of the time, so that short-lived processes do not all land in one id % n.
    long sequence = Long.reverse(clocks.wallMillis() * 0x9E37_79B9_7F4A_7C15L);
    long tick = word.moveTo(node, layout.tickFrom(floor), layout.tickFrom(ceiling), sequence);
    if (tick < 0) {
      // Or later ceilings would extend the old node.
      close();
      throw explain(tick);
    }
    reach(layout.startOf(tick));
    checkedMillis = UNCHECKED;
    grants.incrementAndGet();
    events.claims.incrementAndGet();
    return usedUntil();
  }

  /** Makes no more IDs until the next move. */
  void endTheLease() {
    if (word.moveTo(word.node(), 0, word.tick(), 0) < 0) {
      close();
    }
  }

  /** Makes generator time at least this, by an offset if the wall clock is behind it. */
  void reach(long time) {
    offset.reach(time, clocks.steadyMicros());
  }

  /** Publishes a longer lease. */
  void extend(long ceiling, long wallMinusSteady, long newJumpLimit) {
    word.raise(layout.tickFrom(ceiling));
    grantedJump = wallMinusSteady;
    jumpLimit = newJumpLimit;
    grants.incrementAndGet();
  }

  long grants() {
    return grants.get();
  }

  /** A call has waited in vain for a grant after this many. */
  void noteAnOutage(long grantsSeen) {
    grantsAtOutage = grantsSeen;
  }

  /** Whether a call has waited in vain, and the store has granted nothing since. */
  boolean isInAnOutage(long grantsSeen) {
    return grantsAtOutage == grantsSeen;
  }

  /** How long IDs can be made with no further answer from the store. */
  long leaseRemaining(Now now) {
    if (word.isClosed() || now.wallMinusSteady() > jumpLimit) {
      return 0;
    }
    return Math.max(
        0,
        layout.startOf(word.ceiling())
            - Math.max(now.withoutJump(grantedJump).wall(), now.reached()));
  }

  /** The time that the next ID would carry, minus the wall clock; zero within the same tick. */
  long timestampError(Now now) {
    long next = layout.tickAt(Math.max(now.withoutJump(grantedJump).wall(), now.reached()));
    long wall = layout.tickAt(now.wall());
    // The wall clock is read in whole milliseconds, so it can be up to one later.
    return next == wall + 1 ? 0 : layout.startOf(next) - layout.startOf(wall);
  }

  /** How much of a clock rollback is still to be repaid. */
  long clockOffset(Now now) {
    // The wall clock is read in whole milliseconds, so it can be up to one later.
    return Math.max(0, offset.at(now.steady()) - now.wall() - Micros.MILLI);
  }

  /** Stops for good, and returns the end of the last tick that it used. */
  long close() {
    word.close();
    LockSupport.unpark(leaseThread);
    LockSupport.unpark(idleTicker);
    return usedUntil();
  }

  /** Whether the engine is closed. It is closed here if its owner has become garbage. */
  boolean isOver() {
    if (owner.refersTo(null)) {
      word.close();
    }
    return word.isClosed();
  }

  void wakeWhenNeeded(Thread thread) {
    leaseThread = thread;
  }

  /**
   * Has the next call read the clocks, if the millisecond is over. Says whether any call is relying
   * on this.
   */
  boolean expireOtherThan(long millis) {
    long checked = checkedMillis;
    if (checked != UNCHECKED && checked != millis) {
      checkedMillis = UNCHECKED;
    }
    return checked != UNCHECKED;
  }

  /**
   * Sleeps until a call has read the clocks. Each of the two writes its field before it reads the
   * other's.
   */
  void awaitACall(long longestNanos) {
    idleTicker = Thread.currentThread();
    if (checkedMillis == UNCHECKED && !word.isClosed()) {
      LockSupport.parkNanos(longestNanos);
    }
    idleTicker = null;
  }

  NivisException explain(long refusal) {
    if (refusal == Word.FULL) {
      return Kind.TICK_FULL.because(
          "IDs are being asked for faster than one node of this layout can make them");
    } else if (refusal == Word.EXPIRED) {
      long distance = readClocks().wallMinusSteady();
      return Kind.LEASE_EXPIRED.because(
          distance > jumpLimit
              ? "this host's clock has jumped forward by "
                  + (distance - grantedJump) / Micros.MILLI
                  + " ms, as in a restored snapshot, so IDs wait until the database has answered"
              : "the generator has no lease for the present time");
    } else if (refusal == Word.ENDED) {
      return Kind.TIME_OUT_OF_RANGE.because(
          "the layout ends at "
              + Micros.toInstant(layout.startOf(layout.lastTick + 1))
              + "; check this host's clock");
    }
    return Kind.CLOSED.because("the generator is closed");
  }

  private long usedUntil() {
    return layout.startOf(word.tick() + 1);
  }
}
