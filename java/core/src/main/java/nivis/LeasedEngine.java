package nivis;

import java.lang.System.Logger.Level;
import java.security.SecureRandom;

/** Passes the protocol's grants on to an engine, and logs new and lost leases. */
final class LeasedEngine implements GeneratorSide {
  static final System.Logger LOG = System.getLogger("nivis");

  /**
   * {@code SecureRandom} asks the operating system, so copies of a snapshot get different numbers.
   */
  private final SecureRandom random = new SecureRandom();

  private final Engine engine;

  LeasedEngine(Engine engine) {
    this.engine = engine;
  }

  @Override
  public long random() {
    return random.nextLong();
  }

  @Override
  public long claimed(long node, long floor, long ceiling) {
    long usedUntil = engine.moveTo(node, floor, ceiling);
    LOG.log(Level.INFO, "leased node " + node + " until " + Micros.toInstant(ceiling));
    return usedUntil;
  }

  @Override
  public void extended(long ceiling, long wallMinusSteady, long jumpLimit) {
    engine.extend(ceiling, wallMinusSteady, jumpLimit);
  }

  @Override
  public void recordLost() {
    engine.events.lostRecords.incrementAndGet();
    LOG.log(Level.WARNING, "the database has lost the record of node " + engine.word.node());
  }

  @Override
  public void revoked() {
    engine.endTheLease();
  }

  @Override
  public void lost(long node, boolean isTaken) {
    engine.events.lostLeases.addAndGet(isTaken ? 1 : 0);
    String what =
        isTaken
            ? "another process has taken node " + node
            : "the lease of node " + node + " ran out before the database restarted or changed";
    LOG.log(Level.WARNING, what + "; looking for a free node");
  }
}
