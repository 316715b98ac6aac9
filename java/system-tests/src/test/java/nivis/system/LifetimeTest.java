package nivis.system;

import static nivis.system.Support.eventually;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import javax.sql.DataSource;
import nivis.Layout;
import nivis.Nivis;
import nivis.NivisException;
import org.crac.Context;
import org.crac.Core;
import org.crac.Resource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Snapshots, undeployed applications, and the end of the JVM. */
class LifetimeTest {
  private static Server server;

  @BeforeAll
  static void start() throws Exception {
    server = new Server(Server.Kind.POSTGRES);
  }

  @AfterAll
  static void stop() throws Exception {
    server.remove();
  }

  @Test
  void aCheckpointHoldsNoLeaseAndARestoreClaimsAnew() throws Exception {
    List<String> seen = new ArrayList<>();
    List<Nivis> generators = new ArrayList<>();
    Nivis.Builder builder =
        Nivis.builder(Layout.TWITTER, server.source()).pool(0, 1).cachedClock(true);
    // Hooks run in reverse order, so this one sees what the snapshot would hold.
    Resource snapshot =
        new Resource() {
          @Override
          public void beforeCheckpoint(Context<? extends Resource> context) throws SQLException {
            Nivis ids = generators.get(0);
            seen.add(server.record("node-" + ids.status().node()));
            seen.add(assertThrows(NivisException.class, ids::nextId).getMessage());
          }

          @Override
          public void afterRestore(Context<? extends Resource> context) {
            long node = generators.get(0).status().node();
            generators.add(Nivis.builder(Layout.TWITTER, server.source()).pool(node, node).build());
          }
        };
    Core.getGlobalContext().register(snapshot);
    try (Nivis ids = builder.build()) {
      generators.add(ids);
      long before = ids.nextId();
      Core.checkpointRestore();
      try (Nivis otherCopy = generators.get(1)) {
        assertTrue(seen.get(0).contains("token=none"), "the snapshot holds a lease");
        assertTrue(seen.get(1).contains("snapshot"), seen.get(1));
        eventually("a new lease", () -> ids.status().isReady());
        assertTrue(ids.nextId() > before);
        assertNotEquals(otherCopy.status().node(), ids.status().node());
      }
    }
    Reference.reachabilityFence(snapshot);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anUndeployedApplicationIsCollectedAndItsNodeIsFree(boolean closes) throws Exception {
    // The driver starts a thread at its first connection, which would keep that caller's classes.
    server.sql("SELECT 1");
    WeakReference<ClassLoader> application = deploy(closes);
    eventually(
        "the class loader to be collected",
        () -> {
          System.gc();
          return application.refersTo(null);
        });
    assertTrue(server.record("node-9").contains("token=none"));
  }

  private static WeakReference<ClassLoader> deploy(boolean closes) throws Exception {
    URL jar = Nivis.class.getProtectionDomain().getCodeSource().getLocation();
    try (var loader = new URLClassLoader(new URL[] {jar}, ClassLoader.getPlatformClassLoader())) {
      Class<?> layout = loader.loadClass("nivis.Layout");
      Object builder =
          loader
              .loadClass("nivis.Nivis")
              .getMethod("builder", layout, DataSource.class)
              .invoke(null, layout.getField("TWITTER").get(null), server.source());
      builder.getClass().getMethod("pool", long.class, long.class).invoke(builder, 9, 9);
      builder.getClass().getMethod("cachedClock", boolean.class).invoke(builder, true);
      Object ids = builder.getClass().getMethod("build").invoke(builder);
      assertEquals(
          9, Layout.TWITTER.decode((Long) ids.getClass().getMethod("nextId").invoke(ids)).node());
      if (closes) {
        ((AutoCloseable) ids).close();
      }
      return new WeakReference<>(loader);
    }
  }

  @Test
  void anOpenGeneratorDoesNotKeepItsJvmAlive() throws Exception {
    Process process = Support.java(NeverCloses.class.getName(), server.jdbcUrl()).start();
    try {
      assertTrue(process.waitFor(60, TimeUnit.SECONDS));
      assertEquals(0, process.exitValue());
    } finally {
      process.destroyForcibly();
    }
  }

  static final class NeverCloses {
    static Nivis ids;

    public static void main(String[] arguments) {
      ids =
          Nivis.builder(Layout.TWITTER, Server.pool(arguments[0], 1))
              .pool(20, 30)
              .cachedClock(true)
              .build();
      ids.nextId();
    }
  }
}
