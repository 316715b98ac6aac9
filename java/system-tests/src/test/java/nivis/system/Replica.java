package nivis.system;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A Spring Boot application in a JVM of its own, on loopback. */
final class Replica {
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private final int port = Support.freePort();
  private final Path log;
  private final Process process;

  Replica(ProcessBuilder java, Path folder) throws IOException {
    log = Files.createTempFile(folder, "replica", ".log");
    java.command().addAll(List.of("--server.address=127.0.0.1", "--server.port=" + port));
    process = java.redirectErrorStream(true).redirectOutput(log.toFile()).start();
  }

  String log() throws IOException {
    return Files.readString(log);
  }

  /** Empty while it does not listen yet. */
  String health() throws Exception {
    assertTrue(process.isAlive(), log());
    try {
      return get("actuator/health");
    } catch (IOException notListeningYet) {
      return "";
    }
  }

  /** A start needs much processor time, which it shares with several other JVMs and servers. */
  void awaitHealth() throws Exception {
    try {
      Support.eventually(
          "a healthy replica",
          600,
          () -> health().contains("\"nivis\":{") && health().contains("\"UP\""));
    } catch (AssertionError e) {
      throw new AssertionError(log(), e);
    }
  }

  String get(String path) throws Exception {
    return send("GET", path);
  }

  String send(String method, String path) throws Exception {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/" + path))
            .method(method, HttpRequest.BodyPublishers.noBody())
            .build();
    return HTTP.send(request, HttpResponse.BodyHandlers.ofString()).body();
  }

  /** Sends SIGTERM to the JVM, which may be a child of the process, and waits for its end. */
  void stop() throws InterruptedException {
    process.children().findAny().orElse(process.toHandle()).destroy();
    process.waitFor();
  }

  void kill() {
    process.children().forEach(ProcessHandle::destroyForcibly);
    process.destroyForcibly();
  }
}
