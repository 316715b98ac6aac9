package nivis.system;

import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import nivis.Layout;
import nivis.Nivis;
import nivis.NivisException;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The wall clock steps forward, and the database is 200 ms away. */
class ClockStepTest {
  @ParameterizedTest
  @EnumSource
  void noCallFailsUnlessTheDatabaseIsDown(Server.Kind kind, @TempDir Path folder) throws Exception {
    Server server = new Server(kind);
    Nivis.builder(Layout.TWITTER, server.source()).build().close();
    server.settle();
    FakeClock clock = new FakeClock(folder);
    clock.set(0);
    try (Distance distance = new Distance(server, Duration.ofMillis(200))) {
      Process process =
          clock
              .giveTo(Support.java(Answers.class.getName(), distance.jdbcUrl()))
              .redirectError(folder.resolve("errors").toFile())
              .start();
      try {
        String before = ask(process);
        assertTrue(before.matches("node [0-9]+"), before);
        clock.set(1);
        String after = ask(process);
        assertTrue(after.matches("node [0-9]+"), after);
        assertNotEquals(before, after, "a copy of a snapshot would share its node");
        server.crash();
        clock.set(2);
        String error = ask(process);
        assertTrue(error.contains("clock has jumped forward by"), error);
      } finally {
        FakeClock.kill(process);
      }
    } finally {
      server.remove();
    }
  }

  private static String ask(Process process) throws IOException {
    process.getOutputStream().write('?');
    process.getOutputStream().flush();
    BufferedReader lines = process.inputReader();
    String line;
    do {
      line = lines.readLine();
    } while (!line.startsWith("= "));
    return line.substring(2);
  }

  /** Makes one ID for each byte of its input. */
  static final class Answers {
    public static void main(String[] arguments) throws IOException {
      Nivis ids = Nivis.builder(Layout.TWITTER, Server.pool(arguments[0], 1)).build();
      while (System.in.read() >= 0) {
        try {
          System.out.println("= node " + Layout.TWITTER.decode(ids.nextId()).node());
        } catch (NivisException e) {
          System.out.println("= " + e.getMessage());
        }
      }
    }
  }
}
