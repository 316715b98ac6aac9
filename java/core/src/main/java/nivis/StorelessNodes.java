package nivis;

import java.util.HashMap;
import java.util.Map;

/** Gives different nodes to the generators of one JVM that have no store, as a store would. */
final class StorelessNodes {
  /** The engine that used each node last. The key is the layout and the node. */
  private static final Map<String, Engine> LATEST_USERS = new HashMap<>();

  private StorelessNodes() {}

  /**
   * Gives an engine the lowest free node. The engine starts at the time where the node's previous
   * engine stopped.
   */
  static synchronized void assign(Engine engine, Request request) {
    for (long number = request.first(); number <= request.last(); number++) {
      String node = request.layout().geometry() + " " + number;
      Engine before = LATEST_USERS.get(node);
      if (before == null || before.isOver()) {
        engine.moveTo(number, before == null ? 0 : before.close(), Long.MAX_VALUE);
        engine.extend(Long.MAX_VALUE, Long.MAX_VALUE, Long.MAX_VALUE);
        LATEST_USERS.put(node, engine);
        return;
      }
    }
    throw NivisException.Kind.POOL_FULL.because(
        "the pool (" + request.pool() + ") is in use by other generators of this JVM; close one");
  }
}
