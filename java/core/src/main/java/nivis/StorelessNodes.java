package nivis;

import java.util.HashMap;
import java.util.Map;

/** Keeps the generators for tests apart within one JVM, as a store would. */
final class StorelessNodes {
  /** By layout and node. */
  private static final Map<String, Engine> LATEST_USERS = new HashMap<>();

  private StorelessNodes() {}

  /** Gives an engine the lowest free node, from where its last user stopped. */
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
