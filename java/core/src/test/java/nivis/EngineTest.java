package nivis;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** An engine on clocks that the test sets, with node 3 and 16 IDs a tick. */
class EngineTest implements Clocks {
  private static final long START = 1_800_000_000_000L;
  private static final Layout LAYOUT = Layout.parse("time:41,node:4,seq:4");

  private long wall = START;
  private long steady = -5_000_000;
  private final Engine engine =
      new Engine(LAYOUT, this, false, 5 * Micros.MILLI, new Events(), this);

  @Override
  public long wallMillis() {
    return wall;
  }

  @Override
  public long steadyMicros() {
    return steady;
  }

  private void pass(long millis) {
    wall += millis;
    steady += millis * 1_000;
  }

  private void lease(long node, long floor, long ceiling) {
    engine.moveTo(node, (START + floor) * 1_000, (START + ceiling) * 1_000);
  }

  private void grant(long ceiling) {
    long distance = wall * 1_000 - steady;
    engine.extend((START + ceiling) * 1_000, distance, distance + Now.LEAST_RESTORE);
  }

  private long nextTime() {
    return LAYOUT.decode(engine.next()).time().toEpochMilli() - START;
  }

  @Test
  void noIdIsOutsideTheLease() {
    assertEquals(Word.EXPIRED, engine.next());
    lease(3, 20, 100);
    assertEquals(20, nextTime());
    pass(99);
    assertEquals(99, nextTime());
    pass(1);
    assertEquals(Word.EXPIRED, engine.next(), "an ID past the ceiling");
    grant(101);
    assertEquals(100, nextTime());
  }

  @Test
  void aRollbackCausesNoPauseAndIsRepaidInFourTimesItsLength() {
    lease(3, 0, 100_000);
    assertEquals(0, nextTime());
    assertEquals(0, engine.clockOffset(engine.now()));
    wall -= 2_000;
    pass(400);
    assertEquals(300, nextTime());
    assertEquals(1_900_000, engine.timestampError(engine.now()));
    assertEquals(1_899_000, engine.clockOffset(engine.now()));
    assertEquals(1, engine.events.counts().clockSteps());
    pass(7_600);
    assertEquals(6_000, nextTime());
    assertEquals(0, engine.timestampError(engine.now()));
  }

  @Test
  void aBurstBorrowsUpToItsLeadAndGoesOnAfterARollback() {
    lease(3, 0, 100_000);
    long[] ids = LongStream.generate(engine::next).limit(1_000).takeWhile(id -> id >= 0).toArray();
    assertEquals(START + 5, LAYOUT.decode(ids[ids.length - 1]).time().toEpochMilli());
    assertEquals(Word.FULL, engine.next());
    wall -= 1_000;
    pass(2);
    assertEquals(6, nextTime());
  }

  @Test
  void aSmallJumpIsFollowedOnceItIsGranted() {
    lease(3, 0, 100_000);
    wall += 200;
    assertEquals(0, nextTime());
    grant(100_000);
    pass(1);
    assertEquals(201, nextTime());
  }

  @Test
  void afterAJumpThatCouldBeARestoreNoIdIsMadeUntilTheStoreHasAnswered() {
    lease(3, 0, 100_000);
    long before = engine.next();
    wall += 300;
    assertEquals(Word.EXPIRED, engine.next());
    assertEquals(0, engine.leaseRemaining(engine.now()));
    String message = engine.explain(Word.EXPIRED).getMessage();
    assertTrue(message.contains("jumped forward by 300 ms"), message);
    lease(1, 0, 200_000);
    grant(200_000);
    long after = engine.next();
    assertTrue(after > before);
    assertEquals(1, LAYOUT.decode(after).node());
  }

  @Test
  void aMoveToALowerNodeKeepsIdsIncreasing() {
    lease(3, 0, 100);
    long before = engine.next();
    lease(1, -50, 200);
    assertTrue(engine.next() > before);
  }

  @Test
  void aQuietGeneratorSpreadsItsLowBits() {
    lease(3, 0, 100);
    assertEquals(
        4,
        LongStream.range(0, 4)
            .map(
                i -> {
                  pass(2);
                  return engine.next() % 4;
                })
            .distinct()
            .count());
  }

  @Test
  void closingIsForGoodAndSaysHowFarIdsGot() {
    lease(3, 0, 100);
    pass(7);
    assertEquals(7, nextTime());
    assertEquals((START + 8) * 1_000, engine.close());
    assertEquals(Word.CLOSED, engine.next());
  }
}
