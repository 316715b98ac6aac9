package nivis;

import java.lang.System.Logger.Level;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import nivis.NivisException.Kind;

/**
 * The loop that claims, renews and releases a lease. It makes every database call, one at a time.
 */
final class Runner {
  /** A release is tried again for this long at most, so that it ends before close gives up. */
  private static final long RELEASE_RETRY_TIME = 2500 * Micros.MILLI;

  /**
   * While the lease is too short, each call for an ID wakes the lease thread. This pause keeps the
   * thread from spinning.
   */
  private static final long SHORTEST_NAP = 2 * Micros.MILLI;

  /**
   * After this many lost races in a row, the thread checks that another writer really has changed
   * the record.
   */
  private static final int SUSPICIOUS_RACES = 6;

  /** Returned in place of a pause when the goal is reached. */
  private static final long DONE = -1;

  private enum Goal {
    KEEP,
    RELEASE
  }

  final Outcome claimed = new Outcome();
  final Outcome released = new Outcome();

  private final Engine engine;
  private final Database database;
  private final LeasedEngine generator;
  private final Holder holder;
  private final long term;
  private final Pace pace = new Pace();

  /** Why the latest contact failed, or what that contact found to be wrong; or null. */
  private volatile String problem;

  Runner(Request request, Engine engine, Database database) {
    this.engine = engine;
    this.database = database;
    term = request.term();
    generator = new LeasedEngine(engine);
    holder = new Holder(request, generator.random(), engine.now(), generator);
  }

  /** What is wrong with the lease or the database; null if nothing is. */
  String problem() {
    String waiting = database.longWait();
    return waiting == null ? problem : waiting;
  }

  /**
   * Claims a node, renews the lease until the engine is closed, and then releases the node. If
   * {@code isAwaited}, the first claim can fail and end the thread. Otherwise the first claim is
   * tried until it succeeds.
   */
  void run(boolean isAwaited) {
    engine.wakeWhenNeeded(Thread.currentThread());
    try {
      if (isAwaited) {
        persist(Goal.KEEP);
      }
      claimed.succeed();
      renewUntilClosed();
    } catch (NivisException e) {
      claimed.fail(e);
    } catch (RuntimeException | Error e) {
      problem =
          "the thread that renews the lease has ended, so build a new generator: "
              + Failures.describe(e);
      claimed.fail(Kind.CLOSED.because(problem));
      released.fail(Kind.CLOSED.because(problem));
      throw e;
    }
    try {
      if (holder.hasANode()) {
        persist(Goal.RELEASE);
      }
      released.succeed();
    } catch (NivisException e) {
      released.fail(e);
    }
  }

  private void renewUntilClosed() {
    long contacted = steady();
    long asked = DONE;
    boolean hasFailed = false;
    long random = 0;
    while (!engine.isOver()) {
      Now now = engine.now();
      long pause = Math.min(term / 5, holder.checkEvery()) - (now.steady() - contacted);
      if (hasFailed) {
        // The pause is worked out anew each time, since a jump of the clock can end the lease
        // meanwhile.
        pause =
            Math.min(
                pause,
                contacted
                    + pace.pauseAfterFailure(engine.leaseRemaining(now), random)
                    - now.steady());
      } else if (asked == DONE) {
        pause = Math.min(pause, holder.timeToContact(now));
      } else {
        pause = contacted + asked - now.steady();
      }
      if (pause > 0) {
        nap(pause);
        continue;
      }
      try {
        asked = contact(Goal.KEEP);
        hasFailed = false;
      } catch (NivisException e) {
        hasFailed = true;
        random = generator.random();
      }
      contacted = steady();
    }
  }

  private void nap(long pause) {
    long began = steady();
    Threads.ignoreInterrupt();
    LockSupport.parkNanos(Math.min(pause, Threads.LONGEST_NAP) * 1_000);
    Threads.sleep(Math.min(pause, SHORTEST_NAP) - (steady() - began));
  }

  /** Makes contact until the goal is reached, or the database has been failing for too long. */
  private void persist(Goal goal) {
    long began = steady();
    Long failingSince = null;
    while (true) {
      long pause;
      try {
        pause = contact(goal);
        failingSince = null;
      } catch (NivisException e) {
        failingSince = failingSince == null ? Long.valueOf(steady()) : failingSince;
        long limit =
            goal == Goal.RELEASE
                ? Math.min(pace.retryTime(), RELEASE_RETRY_TIME)
                : pace.retryTime();
        boolean isTemporary = e.kind == Kind.STORE_UNAVAILABLE || e.kind == Kind.STORE_BUSY;
        if (!isTemporary
            || steady() - failingSince >= limit
            || (goal == Goal.KEEP && engine.isOver())) {
          throw e;
        }
        // The pause is at most a quarter of the limit, so that a short limit has room for several
        // tries.
        pause = Math.min(pace.pauseAfterFailure(0, generator.random()), limit / 4);
      }
      if (pause == DONE) {
        return;
      }
      if (goal == Goal.RELEASE && steady() - began > term) {
        throw Kind.STORE_UNAVAILABLE.because(
            "the database refused the release until the lease ran out");
      }
      Threads.sleep(pause);
    }
  }

  /**
   * Makes one <em>contact</em>: one read, and the writes that follow from the read. Returns the
   * pause before the next contact, or {@link #DONE}.
   */
  private long contact(Goal goal) {
    long began = steady();
    try {
      long pause = database.withTable(pace.timeout(), table -> readAndWrite(goal, table));
      pace.answered(steady() - began);
      return pause;
    } catch (NivisException e) {
      pace.failed(steady() - began, e.kind == Kind.STORE_BUSY);
      // A server that merely has too many clients says so at once. A server that needs a second to
      // refuse is overloaded.
      if (e.kind == Kind.STORE_BUSY && steady() - began >= Micros.SECOND) {
        holder.noteAnOverloadedStore();
      }
      report(e.getMessage());
      throw e;
    }
  }

  private long readAndWrite(Goal goal, Table table) throws SQLException {
    Now now = engine.now();
    Contents contents = table.read(holder.beginARead(), goal == Goal.RELEASE || holder.isHolding());
    if (engine.now().steady() - now.steady() >= Ranking.SLOW_READ) {
      holder.noteAnOverloadedStore();
    }
    while (true) {
      Action action;
      if (goal == Goal.RELEASE) {
        // Close the engine first, and only then give back the timestamps that the engine has not
        // used.
        action = holder.release(contents, now, engine.close());
      } else {
        action = engine.isOver() ? Action.NoWrite.DONE : holder.keep(contents, now);
      }
      if (action instanceof Action.Swap swap) {
        if (!table.swap(swap)) {
          return refused(swap, table);
        }
        holder.acknowledged(swap, engine.now());
        contents.texts().put(swap.key(), swap.text());
      } else if (action instanceof Action.Wait wait) {
        return wait.time();
      } else if (action == Action.NoWrite.READ) {
        return 0;
      } else {
        pace.reachedTheGoal(term);
        NivisException warning = holder.warning(engine.now());
        report(warning == null ? contents.warning() : warning.getMessage());
        return DONE;
      }
    }
  }

  /**
   * Handles a refused swap, and returns the pause before the next try. Throws if swaps keep being
   * refused although no other writer has changed the record.
   */
  private long refused(Action.Swap swap, Table table) throws SQLException {
    holder.refused(swap);
    if (pace.lostARace() >= SUSPICIOUS_RACES
        && Objects.equals(
            swap.old(), table.read(List.of(swap.key()), true).texts().get(swap.key()))) {
      throw Kind.STORE_UNAVAILABLE.because(
          "the database refuses to write "
              + swap.key()
              + ", though it shows the expected text; check that its reads do not come from a replica");
    }
    return pace.pauseAfterLostRace(generator.random());
  }

  /**
   * Sets the present problem, and logs it unless it differs from the previous problem only in its
   * numbers.
   */
  private void report(String next) {
    String old = problem;
    problem = next;
    if (next != null
        && (old == null || !old.replaceAll("[0-9]", "").equals(next.replaceAll("[0-9]", "")))) {
      LeasedEngine.LOG.log(Level.WARNING, next);
    }
  }

  private static long steady() {
    return Clocks.SYSTEM.steadyMicros();
  }
}
