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
  /** How far a burst may borrow ticks. Without a store, nothing would remember them. */
  private static final long LEAD = Micros.SECOND;

  /** Short enough to wake in the tick that it waits for. */
  private static final long NAP_NANOS = 200_000;

  /** A nap that takes longer was frozen, and the lease thread with it. That is no waiting. */
  private static final long LONGEST_NAP_NANOS = 50_000_000;

  private final Settings settings;
  private final Events events = new Events();

  /** For closing and for snapshots. Making an ID never takes it. */
  private final ReentrantLock lifecycle = new ReentrantLock();

  private volatile Engine engine;
  private volatile Lease lease;
  private volatile boolean isInASnapshot;
  private Thread ticker;
  private boolean isClosed;

  /** Never read: it keeps the hooks registered for as long as this generator lives. */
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
   * The same with no database. Its IDs are unique only within this JVM.
   *
   * <pre>{@code
   * var orders = new OrderService(Nivis.withoutStoreForTests(Layout.TWITTER).build());
   * }</pre>
   */
  public static Builder withoutStoreForTests(Layout layout) {
    return new Builder(layout, null);
  }

  /**
   * A new ID, larger than all that this generator has returned; see {@link Nivis} for an example.
   * It takes no lock, allocates nothing and makes no database call.
   *
   * @throws NivisException if it is closed, or has waited a second for a tick or for its lease;
   *     longer for a healthy database that is far away. After one such wait for the lease, calls
   *     fail at once until the database is back.
   */
  public long nextId() {
    long id = engine.next();
    Reference.reachabilityFence(this);
    return id >= 0 ? id : waitForAnId();
  }

  /** How it is doing; see {@link Status} for an example. It makes no database call. */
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
   * not answer within five seconds, it logs that, and the node becomes free when the lease runs
   * out.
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
   * A call has one time limit for a tick and another for its lease. Once a call has reached the
   * second, all calls fail at once until the database is back, so an outage ties up no threads.
   */
  private long waitForAnId() {
    long limit = Math.max(Micros.SECOND, 2 * settings.request().layout().tick) * 1_000;
    long forATick = 0;
    long forTheLease = 0;
    boolean wasInterrupted = false;
    try {
      while (true) {
        // In this order, since a restore brings the new engine before it ends the snapshot.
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
        // An interrupted thread could not sleep. The wait is short, so it goes on.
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

  /** Returns how much of the time counts as waiting. */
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

  /** The snapshot holds no lease, so its copies cannot share one. */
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

  /** The claim is not awaited, since the pool of connections may resume only after this. */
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

    /** Leases only one of these nodes, both ends included. The default is all of the layout's. */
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
     * How far ahead a lease reaches; five minutes by default. An outage of the database goes
     * unnoticed for at least four fifths of it, and the node of a killed process stays taken for as
     * long.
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
     * Has a thread watch the clock, so that most calls need not read it. That is faster in a tight
     * loop. While the thread is late, so are timestamps.
     */
    public Builder cachedClock(boolean isOn) {
      isCached = isOn;
      return this;
    }

    /**
     * Leases from a writable server that also replicates, as the active one of two that follow each
     * other does. No other server may write to {@code nivis_leases}.
     */
    public Builder allowReplica(boolean isOn) {
      allowsAReplica = isOn;
      return this;
    }

    /**
     * Leases a node, and creates the table {@code nivis_leases} if it is missing. On an in-memory
     * database of H2, HSQLDB or Derby, which no other process can open, it needs no lease.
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
