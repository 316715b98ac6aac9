package nivis.system;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.annotation.PostConstruct;
import jakarta.annotation.PreDestroy;
import java.util.concurrent.CountDownLatch;
import ledger.Ledger;
import ledger.Ledger.Entries;
import ledger.Ledger.Entry;
import ledger.Ledger.Ticket;
import ledger.Ledger.Tickets;
import nivis.Layout;
import nivis.Nivis;
import nivis.spring.NivisIds;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactory;
import org.flywaydb.core.api.migration.BaseJavaMigration;
import org.flywaydb.core.api.migration.Context;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.DependsOn;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.transaction.PlatformTransactionManager;

/** The start and the end of an application, and its kinds of keys. */
@ResourceLock(Support.STATIC_CALLS)
class ApplicationTest {
  private static Server server;

  @BeforeAll
  static void startTheServer() throws Exception {
    server = new Server(Server.Kind.MYSQL);
  }

  @AfterAll
  static void stopTheServer() throws Exception {
    server.remove();
  }

  /** On MySQL our table is in Flyway's schema, which Flyway must find empty. */
  @BeforeEach
  void emptyTheDatabase() throws Exception {
    server.sql("DROP DATABASE shop", "CREATE DATABASE shop");
  }

  private static SpringApplicationBuilder application(Class<?>... beans) {
    return new SpringApplicationBuilder(Ledger.class)
        .sources(beans)
        .properties(
            "spring.config.name=ledger",
            "spring.datasource.url=" + server.jdbcUrl(),
            "spring.datasource.username=nivis",
            "spring.datasource.password=" + Server.PASSWORD,
            "spring.flyway.user=nivis",
            "spring.flyway.password=" + Server.PASSWORD);
  }

  private static void assertLeased(ConfigurableApplicationContext context, long id) {
    assertEquals(context.getBean(Nivis.class).status().node(), Layout.TWITTER.decode(id).node());
  }

  static class SavesAtTheStart {
    SavesAtTheStart(Entries entries) {
      this.entries = entries;
    }

    private final Entries entries;

    @PostConstruct
    void save() {
      entries.save(new Entry());
    }
  }

  static class SavesAtTheEnd {
    /** Spring makes no lazy bean at the end, so the transaction manager must be there by then. */
    SavesAtTheEnd(Entries entries, PlatformTransactionManager transactions) {
      this.entries = entries;
    }

    private final Entries entries;

    @PreDestroy
    void save() {
      entries.save(new Entry());
    }
  }

  /** Its tasks wait until Spring destroys it. */
  @DependsOn("entityManagerFactory")
  static class Backlog extends ThreadPoolTaskExecutor {
    private static final long serialVersionUID = 1;
    final transient CountDownLatch isEnding = new CountDownLatch(1);

    @Override
    public void afterPropertiesSet() {
      setWaitForTasksToCompleteOnShutdown(true);
      setAwaitTerminationSeconds(60);
      super.afterPropertiesSet();
    }

    @Override
    public void destroy() {
      isEnding.countDown();
      super.destroy();
    }
  }

  static class V2__Seed extends BaseJavaMigration {
    @Override
    public void migrate(Context context) throws Exception {
      Server.sql(context.getConnection(), "INSERT INTO note VALUES (" + NivisIds.nextId() + ")");
    }
  }

  @Test
  void aSaveAtTheStartNeedsOnlyOneConnection() throws Exception {
    application(SavesAtTheStart.class).run().close();
    assertEquals("1", server.sql("SELECT count(*) FROM entry"));
  }

  @Test
  void theFirstIdCanComeAtTheEndEvenIfBeansAreLazy() throws Exception {
    try (var context = application(SavesAtTheEnd.class).lazyInitialization(true).run()) {
      context.getBean(SavesAtTheEnd.class);
    }
    assertEquals("1", server.sql("SELECT count(*) FROM entry"));
  }

  @Test
  void savesThatAreQueuedAtTheEndAreMadeAndThenTheNodeIsGivenBack() throws Exception {
    long node;
    try (var context = application(Backlog.class).run()) {
      node = context.getBean(Nivis.class).status().node();
      Backlog backlog = context.getBean(Backlog.class);
      Entries entries = context.getBean(Entries.class);
      entries.save(new Entry());
      for (int i = 0; i < 30; i++) {
        backlog.submit(
            () -> {
              backlog.isEnding.await();
              return entries.save(new Entry());
            });
      }
    }
    assertEquals("31", server.sql("SELECT count(*) FROM entry"));
    assertTrue(server.record("node-" + node).contains("token=none"));
  }

  @Test
  void aMigrationCanMakeIds() throws Exception {
    try (var context = application(V2__Seed.class).run()) {
      assertLeased(context, Long.parseLong(server.sql("SELECT id FROM note")));
    }
  }

  @Test
  void eachKindOfKeyIsFilledOrKeptOrRefused() throws Exception {
    try (var context = application().run()) {
      Tickets tickets = context.getBean(Tickets.class);
      assertLeased(context, Long.parseLong(tickets.save(new Ticket()).id));
      assertLeased(context, Long.parseLong(server.sql("SELECT serial_number FROM ticket")));

      Ticket imported = new Ticket();
      imported.id = "old";
      imported.serialNumber = 7L;
      tickets.save(imported);
      assertEquals("7", server.sql("SELECT serial_number FROM ticket WHERE id = 'old'"));
      Entry entry = new Entry();
      entry.id = 100L;
      context.getBean(Entries.class).save(entry);
      assertEquals("100", server.sql("SELECT id FROM entry"));

      try (SqlSession session = context.getBean(SqlSessionFactory.class).openSession()) {
        session.getMapper(Ledger.Notes.class).insert(new Ledger.Note());
        assertLeased(context, Long.parseLong(server.sql("SELECT id FROM note")));
        Ledger.SmallNotes small = session.getMapper(Ledger.SmallNotes.class);
        Ledger.SmallNote note = new Ledger.SmallNote();
        String message = assertThrows(Exception.class, () -> small.insert(note)).getMessage();
        assertTrue(message.contains("SmallNote.id has the type Integer"), message);
        note.id = 5;
        assertFalse(small.insert(note) == 0, "a key that was given needs no ID");
      }
    }
  }
}
