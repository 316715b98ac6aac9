package nivis;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class NivisTest {
  private static Nivis.Builder builder() {
    return Nivis.withoutStoreForTests(Layout.TWITTER);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "twitter|false",
        "twitter|true",
        "time:41,node:2,seq:20|false",
        "time:39,seq:14,node:8,tick:10ms|true"
      })
  void threadsGetUniqueAndIncreasingIds(String layout, boolean isCached) throws Exception {
    try (Nivis ids =
        Nivis.withoutStoreForTests(Layout.parse(layout)).cachedClock(isCached).build()) {
      checkOn(Executors.newFixedThreadPool(4), ids, 4, 250_000);
    }
  }

  @Test
  @EnabledForJreRange(min = JRE.JAVA_21)
  void virtualThreadsThatWaitForATickLetOthersRun() throws Exception {
    var threads =
        (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    try (Nivis ids = Nivis.withoutStoreForTests(Layout.parse("time:41,node:5,seq:10")).build()) {
      checkOn(threads, ids, 1_000, 200);
    }
  }

  private static void checkOn(ExecutorService threads, Nivis ids, int tasks, int count)
      throws Exception {
    AtomicLong latest = new AtomicLong();
    Callable<long[]> task =
        () ->
            LongStream.range(0, count)
                .map(
                    i -> {
                      long before = latest.get();
                      long id = ids.nextId();
                      assertTrue(id > before, "a duplicate, or an ID out of order");
                      latest.set(id);
                      return id;
                    })
                .toArray();
    LongStream.Builder all = LongStream.builder();
    for (Future<long[]> result : threads.invokeAll(Collections.nCopies(tasks, task))) {
      LongStream.of(result.get()).forEach(all);
    }
    threads.shutdown();
    assertEquals((long) tasks * count, all.build().sorted().distinct().count(), "a duplicate");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void makingAnIdAllocatesNothingEvenWhenItWaits(boolean isCached) {
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    try (Nivis ids =
        Nivis.withoutStoreForTests(Layout.parse("js-safe")).cachedClock(isCached).build()) {
      long least = Long.MAX_VALUE;
      // The JVM itself allocates while it links and compiles.
      for (int round = 0; round < 8; round++) {
        long before = threads.getCurrentThreadAllocatedBytes();
        for (int i = 0; i < 2_000; i++) {
          ids.nextId();
        }
        least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
      }
      assertEquals(0, least);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anIdHasThePresentTimeAlsoAfterAnIdleSpell(boolean isCached) throws InterruptedException {
    try (Nivis ids = builder().cachedClock(isCached).build()) {
      for (int pause : new int[] {400, 400}) {
        ids.nextId();
        Thread.sleep(pause);
        long before = System.currentTimeMillis();
        long time = Layout.TWITTER.decode(ids.nextId()).time().toEpochMilli();
        assertTrue(before <= time && time <= System.currentTimeMillis());
      }
    }
  }

  @Test
  void generatorsForTestsRepeatNothingInOneJvm() {
    long last;
    try (Nivis one = builder().pool(8, 9).build();
        Nivis two = builder().pool(8, 9).build()) {
      assertNotEquals(one.status().node(), two.status().node());
      assertTrue(assertThrows(NivisException.class, builder().pool(8, 9)::build).isTemporary());
      last = one.nextId();
    }
    try (Nivis again = builder().pool(8, 8).build()) {
      assertTrue(again.nextId() > last);
    }
  }

  @Test
  void aClosedGeneratorSaysSo() {
    Nivis ids = builder().build();
    assertTrue(ids.status().isReady());
    ids.close();
    ids.close();
    assertFalse(assertThrows(NivisException.class, ids::nextId).isTemporary());
    assertFalse(ids.status().isReady());
    assertEquals("the generator is closed", ids.status().problem().orElseThrow());
  }

  @Test
  void anInterruptedThreadGetsItsIdsAndStaysInterrupted() {
    try (Nivis ids = Nivis.withoutStoreForTests(Layout.parse("js-safe")).build()) {
      Thread.currentThread().interrupt();
      assertEquals(2_000, LongStream.generate(ids::nextId).limit(2_000).distinct().count());
      assertTrue(Thread.interrupted());
    }
  }

  @Test
  void wrongOptionsAreRefused() {
    assertThrows(IllegalArgumentException.class, () -> builder().namespace("a b"));
    assertThrows(IllegalArgumentException.class, () -> builder().pool(5, 1024));
    assertThrows(IllegalArgumentException.class, () -> builder().pool(5, 4));
    assertThrows(IllegalArgumentException.class, () -> builder().term(Duration.ofMillis(3)));
    assertThrows(IllegalArgumentException.class, () -> builder().term(Duration.ofDays(2)));
    assertThrows(
        IllegalArgumentException.class,
        () -> Nivis.withoutStoreForTests(Layout.parse("seq:12,time:41")));
    assertThrows(
        IllegalArgumentException.class,
        () -> Nivis.withoutStoreForTests(Layout.parse("twitter,tick:100us")));
    assertThrows(NullPointerException.class, () -> Nivis.builder(Layout.TWITTER, null));
    for (String layout :
        new String[] {"time:20,seq:12,epoch:0", "twitter,epoch:2999-01-01T00:00:00Z"}) {
      assertFalse(
          assertThrows(
                  NivisException.class, Nivis.withoutStoreForTests(Layout.parse(layout))::build)
              .isTemporary());
    }
  }
}
