package nivis.system.crac;

import java.util.ArrayList;
import java.util.List;

/** See {@link Core}. */
public final class Context {
  /** For each thread, so that one test's checkpoint leaves the others alone. */
  static final ThreadLocal<List<Resource>> RESOURCES = ThreadLocal.withInitial(ArrayList::new);

  public void register(Resource resource) {
    RESOURCES.get().add(resource);
  }
}
