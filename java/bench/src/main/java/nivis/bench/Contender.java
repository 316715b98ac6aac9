package nivis.bench;

import cn.hutool.core.lang.Snowflake;
import com.baomidou.mybatisplus.core.toolkit.Sequence;
import java.time.Instant;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import me.ahoo.cosid.snowflake.MillisecondSnowflakeId;
import nivis.Layout;
import nivis.Nivis;
import org.agrona.concurrent.CachedEpochClock;
import org.agrona.concurrent.EpochClock;
import org.agrona.concurrent.SnowflakeIdGenerator;
import org.agrona.concurrent.SystemEpochClock;

/**
 * The generators, each at its best. Those that allow it get a sequence too wide to fill. Without a
 * store, nivis runs the same code for an ID, and borrows no time.
 */
public enum Contender {
  NIVIS,
  AGRONA,
  NIVIS_CACHED,
  AGRONA_CACHED,
  COSID,
  UUID_RANDOM,
  /** These three are limited to 4,096 IDs a millisecond, which is 244 ns for each. */
  NIVIS_USUAL_LAYOUT,
  HUTOOL,
  MYBATIS_PLUS;

  private static final Layout WIDE = Layout.parse("time:41,node:2,seq:20,epoch:1288834974657");

  LongSupplier start() {
    return switch (this) {
      case NIVIS -> Nivis.withoutStoreForTests(WIDE).build()::nextId;
      case NIVIS_CACHED -> Nivis.withoutStoreForTests(WIDE).cachedClock(true).build()::nextId;
      case NIVIS_USUAL_LAYOUT -> Nivis.withoutStoreForTests(Layout.TWITTER).build()::nextId;
      case AGRONA -> agrona(SystemEpochClock.INSTANCE);
      case AGRONA_CACHED -> agrona(cachedClock());
      case COSID -> new MillisecondSnowflakeId(1288834974657L, 41, 2, 20, 1)::generate;
      case UUID_RANDOM -> () -> UUID.randomUUID().getLeastSignificantBits();
      case HUTOOL -> new Snowflake(1, 1)::nextId;
      case MYBATIS_PLUS -> new Sequence(1, 1)::nextId;
    };
  }

  private static LongSupplier agrona(EpochClock clock) {
    return new SnowflakeIdGenerator(2, 20, 1, 1288834974657L, clock)::nextId;
  }

  private static EpochClock cachedClock() {
    CachedEpochClock clock = new CachedEpochClock();
    clock.update(System.currentTimeMillis());
    Thread ticker =
        new Thread(
            () -> {
              while (true) {
                Instant now = Instant.now();
                clock.update(now.toEpochMilli());
                LockSupport.parkNanos(1_000_000 - now.getNano() % 1_000_000);
              }
            });
    ticker.setDaemon(true);
    ticker.start();
    return clock;
  }
}
