package nivis.system;

import static nivis.system.Support.assertSays;
import static nivis.system.Support.eventually;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.BufferedReader;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import nivis.Layout;
import nivis.Nivis;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** When a call waits, and when it does not. */
class OutageTest {
  private static Server server;

  @BeforeAll
  static void start() throws Exception {
    server = new Server(Server.Kind.POSTGRES);
  }

  @AfterAll
  static void stop() throws Exception {
    server.remove();
  }

  /** How often a failing call has slept. */
  @SuppressWarnings("deprecation") // Java 17 has no Thread.threadId.
  private static long napsOfAFailure(Nivis ids) {
    var threads = ManagementFactory.getThreadMXBean();
    long thread = Thread.currentThread().getId();
    long before = threads.getThreadInfo(thread).getWaitedCount();
    assertSays("no lease for the present time", ids::nextId);
    return threads.getThreadInfo(thread).getWaitedCount() - before;
  }

  @Test
  void oneCallWaitsInEachOutageAndTheOthersFailAtOnce() throws Exception {
    try (Nivis ids = Nivis.builder(Layout.TWITTER, server.source()).term(OnAServer.SHORT).build()) {
      for (int outage = 0; outage < 2; outage++) {
        server.crash();
        eventually("the lease to run out", () -> !ids.status().isReady());
        assertTrue(napsOfAFailure(ids) > 0);
        assertEquals(0, napsOfAFailure(ids));
        server.start();
        assertDoesNotThrow(
            () -> eventually("a new lease", () -> ids.status().isReady()),
            () -> ids.status().toString());
        ids.nextId();
      }
      assertTrue(ids.status().counts().failedRenewals() > 0);
      assertEquals(0, ids.status().counts().lostLeases(), "no other process has taken a node");
    }
  }

  @Test
  void aCallThatIsFrozenPastTheTermStillGetsItsId() throws Exception {
    Process process =
        Support.java(WaitsForTicks.class.getName(), server.jdbcUrl())
            .redirectErrorStream(true)
            .start();
    try (BufferedReader lines = process.inputReader()) {
      String line;
      do {
        line = lines.readLine();
      } while (line != null && !line.equals("waiting"));
      Thread.sleep(100);
      Support.signal(process, "STOP");
      Thread.sleep(WaitsForTicks.TERM.plusSeconds(2).toMillis());
      Support.signal(process, "CONT");
      String output = String.join("\n", lines.lines().toList());
      assertEquals(0, process.waitFor(), output);
    } finally {
      process.destroyForcibly();
    }
  }

  /** With two IDs in a second, it spends nearly all its time in a call. */
  static final class WaitsForTicks {
    static final Duration TERM = Duration.ofSeconds(4);

    public static void main(String[] arguments) {
      Layout layout = Layout.parse("time:32,node:4,seq:1,tick:1s");
      try (var pool = Server.pool(arguments[0], 1);
          Nivis ids = Nivis.builder(layout, pool).namespace("slow").term(TERM).build()) {
        while (ids.status().counts().fullTickWaits() == 0) {
          ids.nextId();
        }
        System.out.println("waiting");
        for (int i = 0; i < 4; i++) {
          ids.nextId();
        }
      }
    }
  }
}
