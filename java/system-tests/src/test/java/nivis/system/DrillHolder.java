package nivis.system;

import com.zaxxer.hikari.HikariDataSource;
import java.time.Duration;
import nivis.Layout;
import nivis.Nivis;
import nivis.NivisException;

/**
 * One process of the drill, with the arguments and output of the crate's {@code holder}. It leases
 * a node, makes IDs, and gives the node back so that others get a turn.
 */
final class DrillHolder {
  private static long total;

  private DrillHolder() {}

  public static void main(String[] arguments) throws InterruptedException {
    HikariDataSource pool = Server.pool(arguments[0], 2);
    pool.setAutoCommit(false);
    // Without one, a crash during its first connection leaves HikariCP broken for good.
    pool.setTransactionIsolation("TRANSACTION_READ_COMMITTED");
    pool.setConnectionTimeout(500);
    pool.setInitializationFailTimeout(-1);
    Nivis.Builder builder =
        Nivis.builder(Layout.DEFAULT, pool)
            .term(Duration.ofMillis(Long.parseLong(arguments[1])))
            .pool(0, Long.parseLong(arguments[2]) - 1)
            .cachedClock(ProcessHandle.current().pid() % 2 == 0);
    while (true) {
      try (Nivis ids = builder.build()) {
        takeATurn(ids);
      } catch (NivisException e) {
        tolerate(e);
      }
      Thread.sleep(400);
    }
  }

  /** Only batches that succeed count, so a generator that never recovers is never replaced. */
  private static void takeATurn(Nivis ids) throws InterruptedException {
    System.out.println("open");
    long last = 0;
    for (int batches = 0; batches < 2500; Thread.sleep(1)) {
      try {
        for (int i = 0; i < 20; i++) {
          long id = ids.nextId();
          total++;
          if (id <= last) {
            throw new AssertionError(id + " came after " + last);
          }
          if (id >> 12 != last >> 12) {
            System.out.println(id + " " + total);
          }
          last = id;
        }
        batches++;
      } catch (NivisException e) {
        tolerate(e);
      }
    }
  }

  private static void tolerate(NivisException error) {
    if (!error.isTemporary()) {
      throw error;
    }
  }
}
