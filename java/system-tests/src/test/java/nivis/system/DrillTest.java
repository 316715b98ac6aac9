package nivis.system;

import static nivis.system.Support.eventually;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import nivis.Layout;
import nivis.Nivis;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Three Java and three Rust processes on one table. DRILL_SEED picks the faults, and DRILL_ROUNDS
 * how many.
 */
@Execution(ExecutionMode.CONCURRENT)
class DrillTest {
  private static final long TERM = 1500;

  private final Random random = new Random(setting("DRILL_SEED", 0));
  private final List<DrillHost> hosts = new ArrayList<>();
  private Server server;

  @ParameterizedTest
  @EnumSource
  void noTwoProcessesUseOneNodeInOneTick(Server.Kind kind, @TempDir Path folder) throws Exception {
    server = new Server(kind);
    try {
      for (int i = 0; i < 6; i++) {
        hosts.add(new DrillHost(i % 2 == 0, folder.resolve("host-" + i), server));
      }
      dropTheTable();
      for (DrillHost host : hosts) {
        host.setClock(random.nextInt(-1, 2));
        host.respawn(TERM, 3);
      }
      for (int round = 0; round < setting("DRILL_ROUNDS", 1); round++) {
        strikeWithEachFault();
      }
      for (DrillHost host : hosts) {
        host.setClock(0);
      }
      check();
      awaitIdsFromAll();
      System.out.println(kind + ": " + check());
    } finally {
      for (DrillHost host : hosts) {
        host.kill();
      }
      server.remove();
    }
  }

  /** Four holders fill the main lane, and cannot say so. Newcomers must keep to the other. */
  private void dropTheTable() throws Exception {
    Nivis.builder(Layout.DEFAULT, server.source()).pool(0, 7).build().close();
    server.settle();
    List<DrillHost> forgotten = hosts.subList(0, 4);
    for (DrillHost host : forgotten) {
      host.respawn(4 * TERM, 8);
    }
    for (DrillHost host : forgotten) {
      eventually("an ID", () -> !host.latestIds().isEmpty());
      host.signal("STOP");
    }
    server.sql("DROP TABLE " + server.table());
    for (DrillHost host : hosts.subList(4, 6)) {
      host.respawn(4 * TERM, 8);
    }
    for (DrillHost host : hosts.subList(4, 6)) {
      eventually("an ID", () -> !host.latestIds().isEmpty());
      assertTrue(
          Layout.DEFAULT.decode(host.latestIds().get(0)).node() < 4,
          "a newcomer is in the forgotten holders' lane");
    }
    for (DrillHost host : forgotten) {
      host.signal("CONT");
    }
    awaitIdsFromAll();
  }

  /**
   * Each strikes a process of each language that is making IDs, for long enough that another takes
   * its node.
   */
  private void strikeWithEachFault() throws Exception {
    List<String> faults = new ArrayList<>(List.of("kill", "stop", "step", "leap", "crash"));
    Collections.shuffle(faults, random);
    for (String fault : faults) {
      if (fault.equals("crash")) {
        server.crash();
        server.start();
        continue;
      }
      for (boolean isJava : new boolean[] {true, false}) {
        DrillHost host = awaitAHostAtWork(isJava);
        switch (fault) {
          case "kill" -> host.respawn(TERM, 3);
          case "stop" -> {
            host.signal("STOP");
            Thread.sleep(2 * TERM);
            host.signal("CONT");
          }
          case "step" -> host.setClock(random.nextInt(-3, 4));
          default -> {
            host.setClock(random.nextBoolean() ? 3600 : -3600);
            Thread.sleep(TERM);
            host.setClock(0);
          }
        }
        Thread.sleep(TERM / 3);
      }
    }
  }

  private DrillHost awaitAHostAtWork(boolean isJava) throws Exception {
    Map<DrillHost, Long> before = progress();
    List<DrillHost> busy = new ArrayList<>();
    eventually(
        "a host at work",
        () -> {
          for (DrillHost host : hosts) {
            if (host.isJava == isJava && host.progress() > before.get(host)) {
              busy.add(host);
            }
          }
          return !busy.isEmpty();
        });
    return busy.get(random.nextInt(busy.size()));
  }

  private void awaitIdsFromAll() throws Exception {
    Map<DrillHost, Long> before = progress();
    for (DrillHost host : hosts) {
      eventually(
          "every process to make IDs again",
          () -> host.progress() > before.get(host) + "open\n".length());
    }
  }

  private Map<DrillHost, Long> progress() throws IOException {
    Map<DrillHost, Long> sizes = new HashMap<>();
    for (DrillHost host : hosts) {
      sizes.put(host, host.progress());
    }
    return sizes;
  }

  private String check() throws IOException {
    Map<Long, DrillHost> users = new HashMap<>();
    for (DrillHost host : hosts) {
      for (long id : host.allIds()) {
        assertEquals(
            null, users.put(id >> 12, host), "two processes both used the node and tick of " + id);
      }
    }
    return users.size()
        + " pairs of node and tick, "
        + users.values().stream().filter(it -> it.isJava).count()
        + " of them Java's";
  }

  private static long setting(String name, long usually) {
    return System.getenv(name) == null ? usually : Long.parseLong(System.getenv(name));
  }
}
