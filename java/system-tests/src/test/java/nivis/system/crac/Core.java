package nivis.system.crac;

import java.util.List;

/**
 * What the library org.crac calls in place of a JDK with CRaC, since the property
 * org.crac.Core.Compat names this package. It runs the hooks in CRaC's order, and takes no
 * snapshot.
 */
public final class Core {
  private Core() {}

  public static Context getGlobalContext() {
    return new Context();
  }

  public static void checkpointRestore() throws Exception {
    List<Resource> resources = List.copyOf(Context.RESOURCES.get());
    for (int i = resources.size() - 1; i >= 0; i--) {
      resources.get(i).beforeCheckpoint(getGlobalContext());
    }
    for (Resource resource : resources) {
      resource.afterRestore(getGlobalContext());
    }
  }
}
