package nivis;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.List;

/**
 * Hooks for CRaC and SnapStart, found by reflection so that they need no dependency. The protocol
 * notices a restore by itself only if steady time has stood still, and under CRaC it goes on.
 */
final class Snapshots {
  /** SnapStart has only the first, and a JDK with CRaC has the second without any library. */
  private static final List<String> PACKAGES = List.of("org.crac", "jdk.crac");

  private Snapshots() {}

  /** Returns what the caller must keep, since CRaC holds it only weakly; null without CRaC. */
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
