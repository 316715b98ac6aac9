package nivis.bench;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Runs the contenders in turn for some rounds, each in a new JVM, and prints medians. */
public final class Compare {
  private static final double NANOS_AT_THE_CAP = 1e6 / 4096;

  private Compare() {}

  /** The argument is the number of rounds. */
  public static void main(String[] arguments) throws RunnerException {
    int rounds = Integer.parseInt(arguments[0]);
    for (int threads = 1; threads <= 2; threads++) {
      Map<Contender, List<Double>> times = new EnumMap<>(Contender.class);
      for (int round = 0; round < rounds; round++) {
        for (Contender contender : Contender.values()) {
          times
              .computeIfAbsent(contender, it -> new ArrayList<>())
              .add(nanosPerId(contender, threads));
        }
      }
      System.out.printf(
          "%n%d thread(s): ns for each ID; times Agrona's in the same round (least to most)%n",
          threads);
      times.forEach(
          (contender, own) -> {
            double[] ratios =
                IntStream.range(0, rounds)
                    .mapToDouble(i -> own.get(i) / times.get(Contender.AGRONA).get(i))
                    .sorted()
                    .toArray();
            double nanos = own.stream().sorted().toList().get(rounds / 2);
            boolean isCapped = contender.compareTo(Contender.NIVIS_USUAL_LAYOUT) >= 0;
            System.out.printf(
                "%-20s %7.1f  %s%n",
                contender,
                nanos,
                isCapped
                    ? String.format("%.1f%% of the cap", 100 * NANOS_AT_THE_CAP / nanos)
                    : String.format(
                        "%.2f (%.2f to %.2f)", ratios[rounds / 2], ratios[0], ratios[rounds - 1]));
          });
    }
  }

  /** Of all threads together. */
  private static double nanosPerId(Contender contender, int threads) throws RunnerException {
    var options =
        new OptionsBuilder()
            .include(NextId.class.getName())
            .param("contender", contender.name())
            .mode(Mode.Throughput)
            .timeUnit(TimeUnit.NANOSECONDS)
            .threads(threads)
            .forks(1)
            .warmupIterations(2)
            .warmupTime(TimeValue.milliseconds(400))
            .measurementIterations(1)
            .measurementTime(TimeValue.seconds(1))
            .jvmArgsAppend("--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED")
            .shouldFailOnError(true)
            .verbosity(VerboseMode.SILENT)
            .build();
    return 1 / new Runner(options).runSingle().getPrimaryResult().getScore();
  }
}
