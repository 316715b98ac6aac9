package nivis;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LayoutTest {
  @Test
  void thePresetsAreTheCrates() throws IOException {
    List<String> lines =
        Files.readAllLines(Path.of(System.getProperty("checkout"), "tests/samples/presets.txt"));
    assertTrue(lines.size() >= 14);
    for (String line : lines) {
      String[] preset = line.split(" +");
      assertEquals(preset[1], Layout.parse(preset[0]).toString());
      assertEquals(Layout.parse(preset[0]), Layout.parse(preset[1]));
    }
  }

  @Test
  void aTweetsIdDecodes() {
    assertEquals(
        new Layout.Parts(Instant.ofEpochMilli(1_656_432_460_105L), 378, 0),
        Layout.TWITTER.decode(1541815603606036480L));
    assertThrows(IllegalArgumentException.class, () -> Layout.TWITTER.decode(-1));
    assertThrows(IllegalArgumentException.class, () -> Layout.parse("js-safe").decode(1L << 53));
    assertThrows(IllegalArgumentException.class, () -> Layout.WEB.decode(1L << 53));
  }

  @Test
  void aRangeHoldsTheTicksThatStartInIt() {
    Instant epoch = Instant.parse("2026-01-01T00:00:00Z");
    assertEquals(
        new Layout.Range(1 << 22, (3 << 22) - 1),
        Layout.DEFAULT.range(epoch.plusNanos(1), epoch.plusMillis(3)));
    assertEquals(
        new Layout.Range(0, Long.MAX_VALUE), Layout.DEFAULT.range(Instant.MIN, Instant.MAX));
    assertEquals(new Layout.Range(1, 0), Layout.DEFAULT.range(epoch, epoch));
    assertThrows(
        IllegalArgumentException.class, () -> Layout.DEFAULT.range(epoch.plusMillis(1), epoch));
    assertThrows(IllegalArgumentException.class, () -> Layout.parse("seata").range(epoch, epoch));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      time:41,datacenter:5,worker:5,seq:12 | time:41,node:10,seq:12
      time:42,datacenter:10,seq:12         | time:41,node:10,seq:12
      time:41,worker:5,datacenter:5,seq:12 | time:41,worker:5,datacenter:5,seq:12
      time:48,seq:16                       | time:47,seq:16
      """)
  void theGeometryLeavesOutTheSpelling(String layout, String geometry) {
    assertEquals(Layout.parse(geometry), Layout.parse(layout).geometry());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      twiter                             | no layout is named
      twitter,seq:10                     | cannot be changed
      twitter,epoch:1543766400           | looks like seconds
      twitter,epoch:yesterday            | from 1970 on
      twitter,epoch:999999999999999999   | past the year 9999
      twitter,tick:0ms                   | from 1us to 3600s
      twitter,                           | name:value
      time:41,time:2,seq:3               | given twice
      time:41,node:10                    | needs a time and a seq
      time:41,shard:10,seq:12            | not a part of a layout
      time:41,node:5,worker:5,seq:12     | not both
      time:60,seq:12                     | add up to 72
      time:0,seq:12                      | give 1 to 63 bits
      node:1,time:51,seq:12              | only the sign bit
      """)
  void aWrongLayoutIsExplained(String layout, String words) {
    String message =
        assertThrows(IllegalArgumentException.class, () -> Layout.parse(layout)).getMessage();
    assertTrue(message.contains(words), message);
  }
}
