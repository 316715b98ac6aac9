package nivis;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import nivis.NivisException.Kind;

/** What the records of some nodes show: which nodes are free, and why the other nodes are not. */
final class Survey {
  final List<Long> good = new ArrayList<>();

  /** Free nodes whose floor would put timestamps ahead of the clock. */
  final List<Long> lastResorts = new ArrayList<>();

  private long shortestHold = Long.MAX_VALUE;
  private boolean hasAnExtraNode;
  private String reservation;
  private NivisException damaged;

  Survey(Iterator<Long> nodes, Contents contents, Now now, long term) {
    while (nodes.hasNext() && good.size() < Candidates.MOST) {
      long node = nodes.next();
      try {
        add(node, contents.record(node), contents.clock(), now, term);
      } catch (NivisException e) {
        // One damaged record must not stop a claim that could take another node. The error is kept
        // in case no node is free.
        damaged = damaged == null ? e : damaged;
      }
    }
  }

  private void add(long node, NodeRecord record, long store, Now now, long term) {
    // Leases run out by the store's clock. But that clock may be far ahead of this host's clock. If
    // a lease then fits this host's clock, its holder's clock agrees with this host's, so the lease
    // is judged by this host's clock.
    long limit = now.wall() + ClockCheck.LARGEST_DISAGREEMENT;
    long time = store > limit && record.ceiling() <= limit + term ? now.wall() : store;
    // A node that its holder has released may have a floor up to a term ahead. Any other node may
    // not: if a lease has run out only by the store's clock, its holder may still be alive.
    long allowedAhead = record.token() == null && !record.wasReserved() ? term : 0;
    if (record.isReserved()) {
      reservation = record.holder() + " on node " + node;
    } else if (record.token() != null && record.ceiling() > time) {
      shortestHold = Math.min(shortestHold, record.ceiling() - time);
      hasAnExtraNode |= record.token().isOfAnExtraNode();
    } else if (record.ceiling() > Micros.add(Math.max(now.wall(), now.reached()), allowedAhead)) {
      lastResorts.add(node);
    } else {
      good.add(node);
    }
  }

  boolean hasAFreeNode() {
    return !good.isEmpty() || !lastResorts.isEmpty();
  }

  boolean hasAnExtraNode() {
    return hasAnExtraNode;
  }

  /** How long until the first held node is free. */
  long shortestHold() {
    return shortestHold;
  }

  boolean hasAReservedNode() {
    return reservation != null;
  }

  /** Why none of the nodes can be claimed. */
  NivisException failure(Request request) {
    if (damaged != null) {
      return damaged;
    }
    String pool = "the pool (" + request.pool() + ") ";
    if (shortestHold == Long.MAX_VALUE && reservation != null) {
      return Kind.POOL_FULL.because(
          pool
              + "is taken by reservations, such as "
              + reservation
              + "; lease other nodes, or give one back with `nivis reserve --release`");
    }
    return Kind.POOL_FULL.because(
        pool
            + "is full; a node becomes free when its holder closes, or in "
            + (shortestHold / Micros.SECOND + 1)
            + " s if it is not renewed. Widen the pool, or retry");
  }
}
