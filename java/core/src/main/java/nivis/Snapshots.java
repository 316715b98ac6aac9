package nivis;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.List;

/**
 * Hooks for snapshots by CRaC and SnapStart. The hooks are registered by reflection, so they need
 * no dependency. Without hooks, the protocol notices a restore only if steady time has stood still
 * since the snapshot. Under CRaC, steady time goes on.
 */
final class Snapshots {
  /**
   * The packages that can hold the CRaC API. SnapStart has only {@code org.crac}. A JDK with CRaC
   * has {@code jdk.crac} without any library.
   */
  private static final List<String> PACKAGES = List.of("org.crac", "jdk.crac");

  private Snapshots() {}

  /**
   * Registers the hooks, and returns the registered object; null without CRaC. The caller must keep
   * that object, since CRaC holds only a weak reference to it.
   */
  static Object register(Runnable beforeCheckpoint, Runnable afterRestore) {
    InvocationHandler handler =
        (proxy, method, arguments) -> {
          switch (method.getName()) {
            case "beforeCheckpoint" -> beforeCheckpoint.run();
            case "afterRestore" -> afterRestore.run();
            case "hashCode" -> {
              return System.identityHashCode(proxy);
            }
            case "equals" -> {
              return proxy == arguments[0];
            }
            default -> {
              return "nivis";
            }
          }
          return null;
        };
    for (String name : PACKAGES) {
      try {
        Class<?> type = Class.forName(name + ".Resource");
        Object resource =
            Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler);
        Object context = Class.forName(name + ".Core").getMethod("getGlobalContext").invoke(null);
        Class.forName(name + ".Context").getMethod("register", type).invoke(context, resource);
        return resource;
      } catch (ClassNotFoundException e) {
        continue;
      } catch (ReflectiveOperationException e) {
        throw NivisException.Kind.MISCONFIGURED.because(
            "nivis cannot register with "
                + name
                + ", so copies of a snapshot could share a lease: "
                + Failures.describe(e));
      }
    }
    return null;
  }
}
