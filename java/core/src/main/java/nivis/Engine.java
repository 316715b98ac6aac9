package nivis;

import java.lang.ref.WeakReference;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import nivis.NivisException.Kind;

/**
 * Everything that making an ID touches: the {@link Word}, which holds the last ID, and the clocks.
 *
 * <p>The first call in each millisecond checks the clocks and the lease. Later calls only check
 * that the millisecond is still the same. With a cached clock, the {@link Ticker} thread makes that
 * check for them.
 *
 * <p>A grant writes the ceiling, {@code grantedJump} and {@code jumpLimit} in this order, and a
 * call reads the three in the opposite order. So a call that follows a jump of the clock also sees
 * the ceiling that covers the jump. And a restored snapshot makes no ID with its old node and time.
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
   * A line through the latest tick that a burst has borrowed. Ticks up to this line may be borrowed
   * too, so a clock rollback during a burst causes no pause.
   */
  private final Offset leadLine = new Offset();

  /**
   * The wall clock's millisecond in which a call last checked the clocks. During that millisecond,
   * other calls use the word's tick without a full check.
   */
  private volatile long checkedMillis = UNCHECKED;

  /** The wall clock minus steady time, as IDs may follow it. */
  private volatile long grantedJump;

  /**
   * If the wall clock gets further ahead of steady time than this, IDs stop until the store
   * answers.
   */
  private volatile long jumpLimit;

  /** How many times the store has granted a node or a ceiling. */
  private final AtomicLong grants = new AtomicLong();

  /** The value of {@code grants} when a call last gave up waiting for the next grant. */
  private volatile long grantsAtOutage = -1;

  private volatile Thread leaseThread;

  /** The cached clock's thread, while that thread sleeps until the next call; otherwise null. */
  private volatile Thread idleTicker;

  /**
   * The engine makes no ID before {@link #moveTo}. Once {@code owner} has been garbage collected,
   * {@link #isOver} closes the engine.
   */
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

  /**
   * Returns an ID, or a negative refusal such as {@link Word#FULL}. This method never waits, locks
   * or allocates.
   */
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
    // After a jump beyond the limit, this process may be one of several copies of a snapshot. Only
    // the store can tell, so IDs stop until the store answers.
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
    // A time at or past the ceiling gives no ID, so that time must not raise the offset.
    if (tick < word.ceiling()) {
      offset.reach(time, steady);
    }
    long limit = layout.tickAt(Math.max(wall + maxLead, leadLine.at(steady)));
    long id = word.next(tick, Math.max(tick, limit));
    if (id >= 0 && layout.time.read(id) > tick) {
      leadLine.reach(layout.startOf(layout.time.read(id)), clocks.steadyMicros());
    }
    return id;
  }

  /** Reads the clocks, together with the latest time that the generator has reached. */
  Now now() {
    long wordTime = layout.startOf(word.tick());
    Now now = readClocks();
    events.observe(now);
    return new Now(now.wall(), now.steady(), Math.max(now.reached(), wordTime));
  }

  /**
   * Reads both clocks, and reads them again if the thread was paused in between, as for garbage
   * collection. Such a pause would look like a jump of the wall clock.
   */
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

  /** Moves to another node, and returns a time that no ID of the previous node has reached. */
  long moveTo(long node, long floor, long ceiling) {
    // The first sequence number is a hash of the time. Otherwise the first IDs of short-lived
    // processes would all have the same value of id % n.
    long sequence = Long.reverse(clocks.wallMillis() * 0x9E37_79B9_7F4A_7C15L);
    long tick = word.moveTo(node, layout.tickFrom(floor), layout.tickFrom(ceiling), sequence);
    if (tick < 0) {
      // The move has failed. If the engine stayed open, later ceilings of the new node would extend
      // the lease of the old node.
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

  /**
   * Makes the generator's time at least {@code time}. If the wall clock is behind that time, the
   * offset makes up the difference.
   */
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

  /**
   * Notes that a call has given up waiting for a grant. {@code grantsSeen} is the value of {@link
   * #grants()} that the call saw.
   */
  void noteAnOutage(long grantsSeen) {
    grantsAtOutage = grantsSeen;
  }

  /** Whether a call has given up waiting for a grant, and the store has granted nothing since. */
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
    // The wall clock is read in whole milliseconds, so the true time can be up to 1 ms later.
    return next == wall + 1 ? 0 : layout.startOf(next) - layout.startOf(wall);
  }

  /** How much of a clock rollback is still to be repaid. */
  long clockOffset(Now now) {
    // The wall clock is read in whole milliseconds, so the true time can be up to 1 ms later.
    return Math.max(0, offset.at(now.steady()) - now.wall() - Micros.MILLI);
  }

  /** Stops the engine permanently, and returns the end of the last tick that the engine used. */
  long close() {
    word.close();
    LockSupport.unpark(leaseThread);
    LockSupport.unpark(idleTicker);
    return usedUntil();
  }

  /**
   * Whether the engine is closed. If the owner has been garbage collected, this method first closes
   * the engine.
   */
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
   * Makes the next call read the clocks, if the checked millisecond is not {@code millis}. Returns
   * whether there was a checked millisecond, which shows that IDs have been made recently.
   */
  boolean expireOtherThan(long millis) {
    long checked = checkedMillis;
    if (checked != UNCHECKED && checked != millis) {
      checkedMillis = UNCHECKED;
    }
    return checked != UNCHECKED;
  }

  /**
   * Puts the cached clock's thread to sleep until a call has read the clocks. This thread writes
   * {@code idleTicker} and then reads {@code checkedMillis}, and a call writes {@code
   * checkedMillis} and then reads {@code idleTicker}. So no wake-up is missed.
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
