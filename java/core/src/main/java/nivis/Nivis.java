package nivis;

import java.lang.System.Logger.Level;
import java.lang.ref.Reference;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import javax.sql.DataSource;
import nivis.NivisException.Kind;

/**
 * Makes Snowflake IDs that never repeat, on a node (worker id) that it leases from the
 * application's database. Build one for the whole application, and share it between threads.
 *
 * <pre>{@code
 * try (var ids = Nivis.builder(Layout.TWITTER, dataSource).build()) {
 *   long id = ids.nextId();
 * }
 * }</pre>
 */
public final class Nivis implements AutoCloseable {
  /**
   * How far a burst may borrow ticks from the future. A generator without a store borrows none,
   * since nothing would remember the borrowed ticks after a restart.
   */
  private static final long LEAD = Micros.SECOND;

  /**
   * How long a call sleeps while its tick is full. The time is short, so that the call wakes within
   * the tick that it waits for.
   */
  private static final long NAP_NANOS = 200_000;

  /**
   * At most this much of one sleep counts as waiting. A longer sleep means that the process was
   * frozen, and then the lease thread could not work either.
   */
  private static final long LONGEST_NAP_NANOS = 50_000_000;

  private final Settings settings;
  private final Events events = new Events();

  /** The lock for starting, closing and snapshots. Making an ID never takes this lock. */
  private final ReentrantLock lifecycle = new ReentrantLock();

  private volatile Engine engine;
  private volatile Lease lease;
  private volatile boolean isInASnapshot;
  private Thread ticker;
  private boolean isClosed;

  /**
   * This field is never read. CRaC holds the hooks only weakly, so the field keeps them registered
   * for as long as this generator lives.
   */
  private Object snapshotHooks;

  private Nivis(Settings settings) {
    this.settings = settings;
  }

  /**
   * Starts to configure a generator; see {@link Nivis} for an example.
   *
   * @param layout the layout of the IDs that your tables have already, if they have any
   * @param dataSource one primary server of PostgreSQL, MySQL or MariaDB
   */
  public static Builder builder(Layout layout, DataSource dataSource) {
    return new Builder(layout, Objects.requireNonNull(dataSource, "dataSource is null"));
  }

  /**
   * Starts to configure a generator that uses no database. Its IDs are unique only within this JVM.
   *
   * <pre>{@code
   * var orders = new OrderService(Nivis.withoutStoreForTests(Layout.TWITTER).build());
   * }</pre>
   */
  public static Builder withoutStoreForTests(Layout layout) {
    return new Builder(layout, null);
  }

  /**
   * Returns a new ID, larger than all IDs that this generator has returned; see {@link Nivis} for
   * an example. This method takes no lock, allocates nothing and makes no database call.
   *
   * @throws NivisException if the generator is closed, or if the call has waited a second for a
   *     tick or for the lease. The wait for the lease is longer if the database is healthy but far
   *     away. After one call has given up waiting for the lease, calls fail at once until the
   *     database is back.
   */
  public long nextId() {
    long id = engine.next();
    Reference.reachabilityFence(this);
    return id >= 0 ? id : waitForAnId();
  }

  /**
   * How the generator is doing; see {@link Status} for an example. This method makes no database
   * call.
   */
  public Status status() {
    Engine present = engine;
    Now now = present.now();
    long remaining = present.leaseRemaining(now);
    String problem = present.word.isClosed() ? explain(Word.CLOSED).getMessage() : problem();
    return new Status(
        present.word.node(),
        Duration.of(remaining, ChronoUnit.MICROS),
        Duration.of(present.timestampError(now), ChronoUnit.MICROS),
        Optional.ofNullable(problem),
        Duration.of(present.clockOffset(now), ChronoUnit.MICROS),
        events.counts());
  }

  /**
   * Stops making IDs, gives the node back and ends the generator's threads. If the database does
   * not answer within five seconds, this method logs a warning, and the node becomes free when the
   * lease runs out.
   */
  @Override
  public void close() {
    lifecycle.lock();
    try {
      isInASnapshot = false;
      if (!isClosed) {
        isClosed = true;
        stop();
      }
    } finally {
      lifecycle.unlock();
    }
  }

  /**
   * Waits until an ID can be made. A call has one time limit for a tick and another for the lease.
   * Once a call has reached the limit for the lease, all calls fail at once until the database is
   * back. So an outage does not block the application's threads.
   */
  private long waitForAnId() {
    long limit = Math.max(Micros.SECOND, 2 * settings.request().layout().tick) * 1_000;
    long forATick = 0;
    long forTheLease = 0;
    boolean wasInterrupted = false;
    try {
      while (true) {
        // Read the flag before the engine, since a restore sets the new engine before it clears the
        // flag.
        boolean mayReturn = isInASnapshot;
        Engine present = engine;
        long grants = present.grants();
        long id = present.next();
        if (id >= 0) {
          return id;
        }
        if (id == Word.EXPIRED && forTheLease >= limit + recoveryNanos()) {
          present.noteAnOutage(grants);
        }
        if (id == Word.ENDED
            || (id == Word.CLOSED && !mayReturn && !isInASnapshot)
            || (id == Word.EXPIRED && present.isInAnOutage(grants))
            || (id == Word.CLOSED && forTheLease >= limit)
            || (id == Word.FULL && forATick >= limit)) {
          throw explain(id);
        }
        // An interrupted thread could not sleep. The wait is short, so the call clears the
        // interrupt, goes on waiting, and sets the interrupt again at the end.
        wasInterrupted |= Thread.interrupted();
        if (id == Word.FULL) {
          events.fullTickWaits.addAndGet(forATick == 0 ? 1 : 0);
          forATick += nap(NAP_NANOS);
        } else {
          forTheLease += nap(10 * NAP_NANOS);
        }
      }
    } finally {
      if (wasInterrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private long recoveryNanos() {
    return lease == null ? 0 : lease.recoveryTime() * 1_000;
  }

  /** Sleeps, and returns how many nanoseconds of the sleep count as waiting. */
  private static long nap(long nanos) {
    long began = System.nanoTime();
    LockSupport.parkNanos(nanos);
    return Math.max(1, Math.min(System.nanoTime() - began, LONGEST_NAP_NANOS));
  }

  private NivisException explain(long refusal) {
    if (isInASnapshot) {
      return Kind.LEASE_EXPIRED.because("the generator has given its node back for a snapshot");
    }
    NivisException error = engine.explain(refusal);
    String problem = problem();
    return refusal == Word.EXPIRED && problem != null
        ? error.kind.because(error.getMessage() + ": " + problem)
        : error;
  }

  private String problem() {
    return lease == null ? null : lease.problem();
  }

  private Nivis open() {
    lifecycle.lock();
    try {
      start(settings.request(), 0, true);
      if (lease != null) {
        lease.awaitClaim();
        snapshotHooks = Snapshots.register(this::beforeCheckpoint, this::afterRestore);
      }
      return this;
    } catch (RuntimeException e) {
      if (engine != null) {
        stop();
      }
      throw e;
    } finally {
      lifecycle.unlock();
    }
  }

  private void start(Request request, long notBefore, boolean isAwaited) {
    boolean hasAStore = settings.dataSource() != null;
    Engine next =
        new Engine(
            request.layout(),
            Clocks.SYSTEM,
            settings.isCached(),
            hasAStore ? LEAD : 0,
            events,
            this);
    next.reach(notBefore);
    if (hasAStore) {
      Database database =
          new Database(
              settings.dataSource(), settings.namespace(), settings.allowsAReplica(), events);
      lease = new Lease(new Runner(request, next, database), database, isAwaited);
    } else {
      StorelessNodes.assign(next, request);
    }
    ticker = settings.isCached() ? Threads.start("nivis-clock", () -> Ticker.run(next)) : null;
    engine = next;
  }

  private void stop() {
    engine.close();
    if (ticker != null) {
      Threads.join(ticker, 2 * Threads.LONGEST_NAP);
    }
    try {
      if (lease != null) {
        lease.awaitRelease();
      }
    } catch (NivisException e) {
      LeasedEngine.LOG.log(
          Level.WARNING, "the node stays taken until its lease runs out: " + e.getMessage());
    }
  }

  /**
   * Gives the node back before a snapshot is taken, so that copies of the snapshot cannot share a
   * lease.
   */
  private void beforeCheckpoint() {
    lifecycle.lock();
    try {
      if (!isClosed) {
        isInASnapshot = true;
        stop();
      }
    } finally {
      lifecycle.unlock();
    }
  }

  /**
   * Starts a new claim after a snapshot is restored. This method does not wait for the claim, since
   * the connection pool may resume only after the method has returned.
   */
  private void afterRestore() {
    lifecycle.lock();
    try {
      if (isInASnapshot) {
        Request old = settings.request();
        long first =
            old.layout().isRanked() ? Math.max(old.first(), engine.word.node()) : old.first();
        start(
            new Request(old.layout(), first, old.last(), old.term(), old.holder()),
            engine.close(),
            false);
        isInASnapshot = false;
      }
    } finally {
      lifecycle.unlock();
    }
  }

  /**
   * A generator's options. A method throws {@link IllegalArgumentException} for a wrong value.
   *
   * <pre>{@code
   * Nivis ids = Nivis.builder(Layout.TWITTER, dataSource)
   *     .namespace("orders")
   *     .pool(32, 1023)
   *     .term(Duration.ofMinutes(10))
   *     .cachedClock(true)
   *     .build();
   * }</pre>
   */
  public static final class Builder {
    private final Layout layout;
    private final DataSource dataSource;
    private String namespace = "default";
    private long first;
    private long last;
    private long term;
    private boolean isCached;
    private boolean allowsAReplica;

    private Builder(Layout layout, DataSource dataSource) {
      this.layout = Objects.requireNonNull(layout, "layout is null");
      this.dataSource = dataSource;
      check(
          layout.sequence.shift() < layout.time.shift(),
          "IDs would not increase in a layout with seq above time; it can only decode");
      check(
          layout.tick % Micros.MILLI == 0,
          "on the JVM, IDs can be made only with a tick of whole milliseconds");
      last = layout.maxNode();
      term = Math.max(Request.USUAL_TERM, 4 * layout.tick);
    }

    /** IDs are unique within a namespace, and not across two. The default is {@code default}. */
    public Builder namespace(String name) {
      check(
          name.matches("[A-Za-z0-9_-][A-Za-z0-9_.-]{0,63}"),
          "the namespace \""
              + name
              + "\" must be 1 to 64 letters, digits, '-', '_' or '.', and not start with '.'");
      namespace = name;
      return this;
    }

    /**
     * The nodes from which the generator may lease one, both ends included. The default is all
     * nodes of the layout.
     */
    public Builder pool(long firstNode, long lastNode) {
      check(
          0 <= firstNode && firstNode <= lastNode && lastNode <= layout.maxNode(),
          "the pool is "
              + firstNode
              + " to "
              + lastNode
              + "; give nodes from 0 to "
              + layout.maxNode()
              + ", the lowest first");
      first = firstNode;
      last = lastNode;
      return this;
    }

    /**
     * How far ahead a lease reaches; five minutes by default. During an outage of the database, the
     * generator goes on making IDs for at least four fifths of the term. The node of a killed
     * process stays taken until its lease runs out, which can take a whole term.
     */
    public Builder term(Duration length) {
      Duration shortest = Duration.of(4 * layout.tick, ChronoUnit.MICROS);
      check(
          length.compareTo(shortest) >= 0 && length.compareTo(Duration.ofDays(1)) <= 0,
          "the term is " + length + "; give one from four ticks (" + shortest + ") to a day");
      term = length.toNanos() / 1_000;
      return this;
    }

    /**
     * Starts a thread that watches the clock, so that most calls need not read the clock. Calls in
     * a tight loop are then faster. If that thread is delayed, the timestamps of IDs fall behind
     * until the thread runs again.
     */
    public Builder cachedClock(boolean isOn) {
      isCached = isOn;
      return this;
    }

    /**
     * Allows leases from a writable server that is also a replica, such as the active server of two
     * that replicate from each other. No other server may write to {@code nivis_leases}.
     */
    public Builder allowReplica(boolean isOn) {
      allowsAReplica = isOn;
      return this;
    }

    /**
     * Leases a node, and creates the table {@code nivis_leases} if the table is missing. No other
     * process can open an in-memory database of H2, HSQLDB or Derby, so on such a database the
     * generator starts without a lease.
     *
     * @throws NivisException if no node could be leased
     */
    public Nivis build() {
      Request request = new Request(layout, first, last, term, Settings.processName());
      try {
        return open(request, dataSource);
      } catch (NivisException e) {
        if (e.kind != Kind.IN_MEMORY) {
          throw e;
        }
        return open(request, null);
      }
    }

    private Nivis open(Request request, DataSource store) {
      return new Nivis(new Settings(request, store, namespace, isCached, allowsAReplica)).open();
    }

    private static void check(boolean isValid, String message) {
      if (!isValid) {
        throw new IllegalArgumentException(message);
      }
    }
  }
}
