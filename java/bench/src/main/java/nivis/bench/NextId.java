package nivis.bench;

import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import java.util.stream.LongStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** One call of one generator, which all threads share. */
@State(Scope.Benchmark)
public class NextId {
  private static final int CHECKED = 200_000;

  @Param public Contender contender;

  private LongSupplier ids;

  @Setup
  public void start() {
    ids = contender.start();
  }

  @Benchmark
  public long next() {
    return ids.getAsLong();
  }

  /**
   * What was timed must give unique IDs on two threads, and must not have run ahead of the clock.
   */
  @TearDown
  public void check() {
    long millis = (ids.getAsLong() >> 22) + 1288834974657L;
    if (contender != Contender.UUID_RANDOM && millis > System.currentTimeMillis() + 1) {
      throw new AssertionError(contender + " has borrowed time");
    }
    CompletableFuture<long[]> other = CompletableFuture.supplyAsync(this::some);
    long[] all =
        LongStream.concat(Arrays.stream(some()), Arrays.stream(other.join())).sorted().toArray();
    for (int i = 1; i < all.length; i++) {
      if (all[i] == all[i - 1]) {
        throw new AssertionError(contender + " has repeated an ID");
      }
    }
  }

  private long[] some() {
    return LongStream.generate(ids).limit(CHECKED).toArray();
  }
}
