package nivis.system;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import nivis.NivisException;
import org.junit.jupiter.api.function.Executable;

/** Child processes, waiting, and assertions. */
final class Support {
  /** A lock for tests that start Spring in this JVM: its latest application serves static calls. */
  static final String STATIC_CALLS = "static calls";

  private Support() {}

  /** The limit is only there to end a failing test. */
  static void eventually(String what, Callable<Boolean> check) throws Exception {
    eventually(what, 120, check);
  }

  static void eventually(String what, int seconds, Callable<Boolean> check) throws Exception {
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(seconds);
    while (!check.call()) {
      assertTrue(System.nanoTime() < deadline, "gave up waiting for " + what);
      Thread.sleep(20);
    }
  }

  static NivisException assertSays(String words, Executable call) {
    NivisException error = assertThrows(NivisException.class, call);
    assertTrue(error.getMessage().contains(words), error.getMessage());
    return error;
  }

  /** The output of a command that must succeed. */
  static String run(String... command) throws Exception {
    Process process =
        new ProcessBuilder(command)
            .directory(Path.of("/").toFile())
            .redirectErrorStream(true)
            .start();
    String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertEquals(0, process.waitFor(), output);
    return output.strip();
  }

  static void signal(Process process, String name) throws Exception {
    run("sh", "-c", "kill -" + name + " " + process.pid());
  }

  /** One of the crate's programs. */
  static String rust(String name) {
    Path path = Path.of(System.getProperty("checkout"), "target/debug", name).toAbsolutePath();
    assertTrue(Files.exists(path), path + " is missing; run scripts/test java, which builds it");
    return path.toString();
  }

  /** Another JVM, set to start quickly. */
  static ProcessBuilder java(String main, String... arguments) {
    List<String> command =
        new ArrayList<>(
            List.of(
                System.getProperty("java.home") + "/bin/java",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "-cp",
                System.getProperty("java.class.path"),
                main));
    command.addAll(List.of(arguments));
    return new ProcessBuilder(command);
  }

  /** Below the range of outgoing ports, so that nothing takes it while its server restarts. */
  static int freePort() throws IOException {
    for (int tries = 0; ; tries++) {
      int port = ThreadLocalRandom.current().nextInt(10_000, 15_000);
      try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
        return socket.getLocalPort();
      } catch (IOException e) {
        if (tries == 100) {
          throw e;
        }
      }
    }
  }
}
