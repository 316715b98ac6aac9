package nivis.system;

import static nivis.system.Support.eventually;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import cn.hutool.core.lang.Snowflake;
import java.io.IOException;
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

  private final List<Replica> replicas = new ArrayList<>();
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
      for (Replica replica : replicas) {
        replica.awaitHealth();
      }

      Set<Long> ids = new HashSet<>();
      Set<Long> nodes = new HashSet<>();
      for (int i = 0; i < 200; i++) {
        long lastOld = Long.parseLong(server.sql("SELECT max(id) FROM orders WHERE cents = 0"));
        long id = post(replicas.get(i % 2), i < ORDERS ? "orders" : "payments");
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
            () ->
                replicas.get(0).health().contains("\"DOWN\"")
                    && replicas.get(0).health().contains("lock timeout"));
      }
      for (Replica replica : replicas) {
        eventually(
            "its recovery",
            () -> !replica.health().contains("\"DOWN\"") && !replica.health().contains("problem"));
        replica.stop();
      }
      assertTrue(
          server.record("node-32").contains("token=none")
              && server.record("node-33").contains("token=none"));
    } finally {
      isOldRunning.set(false);
      old.shutdown();
      replicas.forEach(Replica::kill);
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
    replicas.add(
        new Replica(
            Support.java(
                "shop.Shop",
                "--spring.datasource.url=" + server.jdbcUrl(),
                "--spring.datasource.username=nivis",
                "--spring.datasource.password=" + Server.PASSWORD,
                "--spring.datasource.hikari.auto-commit=false",
                "--nivis.pool=0-33",
                "--nivis.term=6"),
            folder));
  }

  private static long post(Replica replica, String table) throws Exception {
    String json = replica.send("POST", table + "?cents=250");
    Matcher id = ID.matcher(json);
    assertTrue(id.find() && json.contains("\"cents\":250"), json + replica.log());
    return Long.parseLong(id.group(1));
  }
}
