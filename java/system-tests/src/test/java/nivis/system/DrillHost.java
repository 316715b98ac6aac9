package nivis.system;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Where one process of the drill after another runs, on a wall clock of its own. */
final class DrillHost {
  final boolean isJava;
  private final List<Path> logs = new ArrayList<>();
  private final Path folder;
  private final Server server;
  private Process process;

  DrillHost(boolean isJava, Path folder, Server server) throws IOException {
    this.isJava = isJava;
    this.folder = Files.createDirectory(folder);
    this.server = server;
    setClock(0);
  }

  /** Kills the process, and starts another. */
  void respawn(long termMillis, int nodes) throws Exception {
    kill();
    logs.add(folder.resolve("log-" + logs.size()));
    ProcessBuilder command =
        isJava
            ? Support.java(
                DrillHolder.class.getName(), server.jdbcUrl(), "" + termMillis, "" + nodes)
            : new ProcessBuilder(Support.rust("holder"), server.url(), "" + termMillis, "" + nodes);
    process =
        new FakeClock(folder)
            .giveTo(command)
            .redirectOutput(latestLog().toFile())
            .redirectError(folder.resolve("errors").toFile())
            .start();
  }

  void checkAlive() throws IOException {
    assertTrue(process.isAlive(), "a holder failed: " + Files.readString(folder.resolve("errors")));
  }

  void kill() throws Exception {
    if (process != null) {
      FakeClock.kill(process);
      process = null;
    }
  }

  void signal(String name) throws Exception {
    Support.signal(process, name);
  }

  void setClock(long secondsAhead) throws IOException {
    new FakeClock(folder).set(secondsAhead);
  }

  /** It grows while the present process makes IDs. */
  long progress() throws IOException {
    checkAlive();
    return Files.size(latestLog());
  }

  /** The first ID of each node and tick, of the present process. */
  List<Long> latestIds() throws IOException {
    checkAlive();
    return idsIn(latestLog());
  }

  /** The same of all its processes. */
  List<Long> allIds() throws IOException {
    List<Long> ids = new ArrayList<>();
    for (Path log : logs) {
      ids.addAll(idsIn(log));
    }
    return ids;
  }

  private Path latestLog() {
    return logs.get(logs.size() - 1);
  }

  private static List<Long> idsIn(Path log) throws IOException {
    return Files.readAllLines(log).stream()
        .filter(line -> line.matches("[0-9]+ [0-9]+"))
        .map(line -> Long.valueOf(line.split(" ")[0]))
        .toList();
  }
}
