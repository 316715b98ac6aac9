package nivis.system;

import static nivis.system.Support.eventually;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.FutureTask;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import nivis.Layout;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two replicas of an admin application, with one MAC address and one pid, as in containers. */
class Boot3AdminTest {
  private static final int INSERTS = 1_000;
  private static final ObjectMapper JSON = new ObjectMapper();

  private final List<Replica> replicas = new ArrayList<>();
  private Server server;
  @TempDir private Path folder;

  @Test
  void eachKindOfCallGetsLeasedIdsAndJavaScriptGetsThemWhole() throws Exception {
    server = new Server(Server.Kind.MYSQL);
    try {
      server.sql(
          "CREATE TABLE menu (id bigint PRIMARY KEY, parent_id bigint)",
          "INSERT INTO menu VALUES (100, 0)",
          "CREATE DATABASE reports",
          "CREATE USER app IDENTIFIED BY 'app'",
          "GRANT ALL ON shop.* TO app",
          "GRANT ALL ON reports.* TO app");
      Replica one = start("openapi_3_1");
      Replica two = start("openapi_3_0");
      one.awaitHealth();
      two.awaitHealth();
      assertEquals(one.get("pid"), two.get("pid"));

      var ofTwo = new FutureTask<>(() -> saveMenus(two));
      new Thread(ofTwo).start();
      long node = saveMenus(one);
      assertNotEquals(node, ofTwo.get());
      assertEquals("" + (2 * (INSERTS + 1) + 1), server.sql("SELECT count(*) FROM menu"));
      assertEquals("{\"id\":100,\"parentId\":0}", one.get("menus?id=100"));

      checkOpenApi(one, two);
      checkMetrics(one, node);
      String claim = server.record("node-" + node);
      eventually("a renewal", () -> !claim.equals(server.record("node-" + node)));
      for (Replica replica : replicas) {
        replica.stop();
        assertFalse(
            Pattern.compile("ERROR|WARN.*\\] (nivis|c\\S*\\.druid)").matcher(replica.log()).find(),
            replica.log());
      }
      assertTrue(server.record("node-" + node).contains("token=none"));
      assertEquals(null, server.sql("SHOW TABLES FROM reports"));
    } finally {
      replicas.forEach(Replica::kill);
      server.remove();
    }
  }

  /** Returns the leased node, which each ID must have. */
  private static long saveMenus(Replica replica) throws Exception {
    long node = JSON.readTree(replica.health()).at("/components/nivis/details/node").longValue();
    JsonNode saved = JSON.readTree(replica.send("POST", "menus?parentId=100&count=" + INSERTS));
    assertEquals(INSERTS, saved.path("ids").size(), saved + replica.log());
    assertEquals(100, saved.get("parentId").intValue());
    for (JsonNode id : saved.get("ids")) {
      assertEquals(node, Layout.TWITTER.decode(Long.parseLong(id.textValue())).node());
    }
    String parent = saved.get("ids").get(0).textValue();
    String child =
        JSON.readTree(replica.send("POST", "menus?count=1&parentId=" + parent))
            .at("/ids/0")
            .textValue();
    assertEquals(
        parent, JSON.readTree(replica.get("menus?id=" + child)).get("parentId").textValue());
    return node;
  }

  private static void checkOpenApi(Replica withLists, Replica without) throws Exception {
    JsonNode newer = JSON.readTree(withLists.get("v3/api-docs"));
    JsonNode older = JSON.readTree(without.get("v3/api-docs"));
    for (String path :
        List.of(
            "/components/schemas/Menu/properties/parentId",
            "/components/schemas/Saved/properties/ids/items",
            "/paths/~1menus/get/parameters/0/schema",
            "/paths/~1pid/get/responses/200/content/*~1*/schema")) {
      assertEquals("[\"integer\",\"string\"]", newer.at(path + "/type").toString(), path + newer);
      assertEquals(
          List.of("integer", "string"), older.at(path).findValuesAsText("type"), path + older);
    }
    assertEquals("integer", newer.at("/paths/~1menus/post/parameters/1/schema/type").textValue());
  }

  /** The manual's table is the crate's list. */
  private static void checkMetrics(Replica replica, long node) throws Exception {
    String manual = Files.readString(Path.of(System.getProperty("checkout"), "docs/production.md"));
    String metrics = replica.get("actuator/prometheus");
    assertEquals(
        find("(?<=[|,] `)nivis_\\w+(?=`( \\||, `))", manual), find("(?m)^nivis_\\w+", metrics));
    assertTrue(metrics.contains("nivis_node{generator=\"default\"} " + node + ".0"), metrics);
    assertTrue(metrics.contains("nivis_ready{generator=\"default\"} 1.0"), metrics);
    assertTrue(metrics.contains("nivis_claims_total{generator=\"default\"} 1.0"), metrics);
  }

  private static Set<String> find(String pattern, String text) {
    return Pattern.compile(pattern)
        .matcher(text)
        .results()
        .map(MatchResult::group)
        .collect(Collectors.toSet());
  }

  private Replica start(String openApi) throws Exception {
    ProcessBuilder java =
        Support.java(
            "admin.Admin",
            "--spring.config.name=admin",
            "--nivis.term=30",
            "--springdoc.api-docs.version=" + openApi);
    for (String[] member : new String[][] {{"master", "/shop"}, {"reports", "/reports"}}) {
      String prefix = "--spring.datasource.dynamic.datasource." + member[0];
      java.command()
          .addAll(
              List.of(
                  prefix + ".url=" + server.jdbcUrl("mysql").replace("/shop", member[1]),
                  prefix + ".username=app",
                  prefix + ".password=app"));
    }
    java.command()
        .addAll(0, List.of("unshare", "--user", "--map-root-user", "--pid", "--kill-child"));
    replicas.add(new Replica(java, folder));
    return replicas.get(replicas.size() - 1);
  }
}
