package nivis;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Replays what the crate's simulation has written down, in the form that its traces.rs gives. */
class TracesTest {
  private final Map<String, Integer> tally = new TreeMap<>();
  private final Deque<String> calls = new ArrayDeque<>();
  private Holder holder;
  private Contents contents;
  private Action action;

  @Test
  void theStateMachineDoesWhatTheCratesDoes() throws IOException {
    String folder = System.getenv("NIVIS_TRACES");
    assertNotNull(
        folder, "NIVIS_TRACES is not set; run scripts/test java, which writes the traces");
    try (Stream<Path> files = Files.list(Path.of(folder))) {
      for (Path file : files.sorted().toList()) {
        List<String> lines = Files.readAllLines(file);
        for (int i = 0; i < lines.size(); i++) {
          try {
            replay(lines.get(i).split("\t", -1));
          } catch (AssertionError | RuntimeException e) {
            throw new AssertionError(
                "drift from the crate at " + file + ":" + (i + 1) + ": " + e.getMessage(), e);
          }
        }
      }
    }
    System.out.println("Replayed " + tally);
    for (String what :
        List.of(
            "keep",
            "release",
            "acknowledged",
            "refused",
            "overloaded",
            "wait",
            "claimed",
            "extended",
            "lost",
            "revoked",
            "record_lost",
            "POOL_FULL",
            "CLOCK_AHEAD",
            "LAYOUT_MISMATCH",
            "STORE_UNREADABLE")) {
      assertTrue(tally.getOrDefault(what, 0) >= 10, "the traces have too few of " + what);
    }
  }

  private void replay(String[] line) {
    tally.merge(line[0], 1, Integer::sum);
    switch (line[0]) {
      case "new" -> {
        long[] numbers = numbers(line[3]);
        Request request =
            new Request(Layout.parse(line[2]), numbers[0], numbers[1], numbers[2], line[4]);
        holder = new Holder(request, numbers[3], now(line[1]), new RecordedGenerator());
      }
      case "begin" -> holder.beginARead();
      case "read" -> {
        long[] times = numbers(line[1]);
        Map<String, String> texts = new HashMap<>();
        for (int i = 3; i < line.length; i += 2) {
          texts.put(line[i], line[i + 1]);
        }
        contents = new Contents(texts, times[0], line[2], times[1], null);
      }
      case "call" -> calls.add(line[1]);
      case "keep" -> assertEquals(line[2], outcome(() -> holder.keep(contents, now(line[1]))));
      case "release" ->
          assertEquals(
              line[3],
              outcome(() -> holder.release(contents, now(line[1]), Long.parseLong(line[2]))));
      case "acknowledged" -> holder.acknowledged((Action.Swap) action, now(line[1]));
      case "refused" -> holder.refused((Action.Swap) action);
      case "overloaded" -> holder.noteAnOverloadedStore();
      case "state" -> {
        Now now = now(line[1]);
        assertEquals(line[2], holder.keys() == null ? "all" : String.join(" ", holder.keys()));
        assertEquals(Long.parseLong(line[3]), holder.timeToContact(now));
        assertEquals(Long.parseLong(line[4]), holder.checkEvery());
        assertEquals(Boolean.parseBoolean(line[5]), holder.warning(now) != null);
      }
      default -> throw new AssertionError("an unknown line: " + line[0]);
    }
  }

  private String outcome(Supplier<Action> step) {
    String outcome;
    try {
      action = step.get();
      outcome = textOf(action);
      tally.merge(outcome.split("[ |]")[0], 1, Integer::sum);
    } catch (NivisException e) {
      tally.merge(e.kind.name(), 1, Integer::sum);
      outcome = "error " + nameOf(e);
    }
    assertEquals(List.of(), List.copyOf(calls), "calls of the generator that were not made");
    return outcome;
  }

  private static String textOf(Action action) {
    if (action instanceof Action.Swap swap) {
      String old = swap.old() == null ? "" : swap.old();
      return "write " + swap.key() + "|" + old + "|" + swap.text();
    }
    return action instanceof Action.Wait wait
        ? "wait " + wait.time()
        : action.toString().toLowerCase(Locale.ROOT);
  }

  private static String nameOf(NivisException error) {
    return error.kind.name().replace("_", "").toLowerCase(Locale.ROOT);
  }

  private static Now now(String text) {
    long[] times = numbers(text);
    return new Now(times[0], times[1], times[2]);
  }

  private static long[] numbers(String text) {
    return Stream.of(text.split(" ")).mapToLong(Long::parseLong).toArray();
  }

  /** Expects the calls that the crate made, and gives the same answers. */
  private final class RecordedGenerator implements GeneratorSide {
    private long expect(String call) {
      String[] recorded = String.valueOf(calls.poll()).split("=");
      assertEquals(recorded[0], call);
      tally.merge(call.split(" ")[0], 1, Integer::sum);
      return recorded.length > 1 ? Long.parseLong(recorded[1]) : 0;
    }

    @Override
    public long random() {
      return expect("random");
    }

    @Override
    public long claimed(long node, long floor, long ceiling) {
      return expect("claimed " + node + " " + floor + " " + ceiling);
    }

    @Override
    public void extended(long ceiling, long wallMinusSteady, long jumpLimit) {
      expect("extended " + ceiling + " " + wallMinusSteady + " " + jumpLimit);
    }

    @Override
    public void recordLost() {
      expect("record_lost");
    }

    @Override
    public void revoked() {
      expect("revoked");
    }

    @Override
    public void lost(long node, boolean isTaken) {
      expect("lost " + node + " " + isTaken);
    }
  }
}
