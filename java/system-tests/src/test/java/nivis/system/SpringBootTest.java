package nivis.system;

import static nivis.system.Support.eventually;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import cn.hutool.core.lang.Snowflake;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import nivis.Layout;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.SpringBootVersion;

/** The example as two replicas, which replace two of Hutool on a live table. */
class SpringBootTest {
  private static final Pattern ID = Pattern.compile("\"id\":\"([0-9]+)\"");

  /** The example has MyBatis-Plus's starter for Spring Boot 3, which does nothing on 4. */
  private static final int ORDERS = SpringBootVersion.getVersion().startsWith("3.") ? 100 : 0;

  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final List<Process> replicas = new ArrayList<>();
  private final List<Integer> ports = new ArrayList<>();
  private Server server;
  @TempDir private Path folder;

  @Test
  void twoReplicasTakeOverFromHutool() throws Exception {
    // The user is named nivis, so the usual search path would start with our schema.
    server = new Server(Server.Kind.POSTGRES, "-c", "search_path=public");
    ExecutorService old = Executors.newFixedThreadPool(2);
    AtomicBoolean isOldRunning = new AtomicBoolean(true);
    try {
      server.sql(
          "CREATE TABLE orders (id bigint PRIMARY KEY, cents bigint NOT NULL)",
          "CREATE TABLE payments (id bigint PRIMARY KEY, cents bigint NOT NULL)");
      List<Future<Long>> oldReplicas =
          Stream.of(0, 1).map(worker -> old.submit(() -> runHutool(worker, isOldRunning))).toList();
      Support.run(
          Support.rust("nivis"),
          "reserve",
          "--store",
          server.url(),
          "--nodes",
          "0-31",
          "--label",
          "hutool");
      startReplica();
      startReplica();
      for (int i = 0; i < 2; i++) {
        int replica = i;
        eventually(
            "a healthy replica",
            () -> health(replica).contains("\"nivis\":{") && health(replica).contains("\"UP\""));
      }

      Set<Long> ids = new HashSet<>();
      Set<Long> nodes = new HashSet<>();
      for (int i = 0; i < 200; i++) {
        long lastOld = Long.parseLong(server.sql("SELECT max(id) FROM orders WHERE cents = 0"));
        long id = post(i % 2, i < ORDERS ? "orders" : "payments");
        assertTrue(
            ids.add(id) && id >> 22 >= lastOld >> 22,
            "a new ID must be unique, and sort with the old ones");
        assertEquals(1, new Snowflake().getDataCenterId(id));
        nodes.add(Layout.TWITTER.decode(id).node());
      }
      assertEquals(Set.of(32L, 33L), nodes);
      isOldRunning.set(false);
      long oldRows = oldReplicas.get(0).get() + oldReplicas.get(1).get();
      assertEquals("" + (oldRows + ORDERS), server.sql("SELECT count(*) FROM orders"));
      assertEquals("" + (200 - ORDERS), server.sql("SELECT count(*) FROM payments"));

      try (Connection blocker = server.source().getConnection()) {
        Server.sql(blocker, "BEGIN", "LOCK TABLE nivis.nivis_leases");
        eventually(
            "a replica that is down",
            () -> health(0).contains("\"DOWN\"") && health(0).contains("lock timeout"));
      }
      for (int i = 0; i < 2; i++) {
        int replica = i;
        eventually(
            "its recovery",
            () -> !health(replica).contains("\"DOWN\"") && !health(replica).contains("problem"));
        replicas.get(i).destroy();
        replicas.get(i).waitFor();
      }
      assertTrue(
          server.record("node-32").contains("token=none")
              && server.record("node-33").contains("token=none"));
    } finally {
      isOldRunning.set(false);
      old.shutdown();
      replicas.forEach(Process::destroyForcibly);
      server.remove();
    }
  }

  private long runHutool(int worker, AtomicBoolean isRunning) throws Exception {
    Snowflake hutool = new Snowflake(worker, 0);
    long rows = 0;
    try (Connection connection = server.source().getConnection()) {
      for (; isRunning.get(); rows++) {
        Server.sql(connection, "INSERT INTO orders VALUES (" + hutool.nextId() + ", 0)");
        Thread.sleep(5);
      }
    }
    return rows;
  }

  /** The pool is so small that only the reservation keeps it off Hutool's nodes. */
  private void startReplica() throws IOException {
    int port = Support.freePort();
    ports.add(port);
    replicas.add(
        Support.java(
                "shop.Shop",
                "--server.address=127.0.0.1",
                "--server.port=" + port,
                "--spring.datasource.url=" + server.jdbcUrl(),
                "--spring.datasource.username=nivis",
                "--spring.datasource.password=" + Server.PASSWORD,
                "--spring.datasource.hikari.auto-commit=false",
                "--nivis.pool=0-33",
                "--nivis.term=6")
            .redirectErrorStream(true)
            .redirectOutput(folder.resolve("log-" + replicas.size()).toFile())
            .start());
  }

  private HttpRequest.Builder request(int replica, String path) {
    return HttpRequest.newBuilder(
        URI.create("http://127.0.0.1:" + ports.get(replica) + "/" + path));
  }

  private String health(int replica) throws Exception {
    assertTrue(replicas.get(replica).isAlive(), Files.readString(folder.resolve("log-" + replica)));
    try {
      return http.send(
              request(replica, "actuator/health").build(), HttpResponse.BodyHandlers.ofString())
          .body();
    } catch (IOException notListeningYet) {
      return "";
    }
  }

  private long post(int replica, String table) throws Exception {
    HttpRequest request =
        request(replica, table + "?cents=250").POST(HttpRequest.BodyPublishers.noBody()).build();
    String json = http.send(request, HttpResponse.BodyHandlers.ofString()).body();
    Matcher id = ID.matcher(json);
    assertTrue(
        id.find() && json.contains("\"cents\":250"),
        json + Files.readString(folder.resolve("log-" + replica)));
    return Long.parseLong(id.group(1));
  }
}
