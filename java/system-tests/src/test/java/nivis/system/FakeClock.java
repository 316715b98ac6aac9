package nivis.system;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The wall clock of child processes, through libfaketime and a file in this folder. */
record FakeClock(Path folder) {
  void set(long secondsAhead) throws IOException {
    Path next = Files.writeString(folder.resolve("next"), String.format("%+d%n", secondsAhead));
    Files.move(next, folder.resolve("offset"), StandardCopyOption.ATOMIC_MOVE);
  }

  ProcessBuilder giveTo(ProcessBuilder command) throws IOException {
    command
        .environment()
        .putAll(
            Map.of(
                "LD_PRELOAD",
                fakeTime(),
                "FAKETIME_TIMESTAMP_FILE",
                folder + "/offset",
                "FAKETIME_NO_CACHE",
                "1",
                "FAKETIME_DONT_FAKE_MONOTONIC",
                "1",
                "FAKETIME_FORCE_MONOTONIC_FIX",
                "0",
                "NO_FAKE_STAT",
                "1"));
    return command;
  }

  /** Also removes what libfaketime leaves behind. */
  static void kill(Process process) throws Exception {
    process.destroyForcibly().waitFor();
    for (String name : List.of("faketime_shm_", "sem.faketime_sem_")) {
      Files.deleteIfExists(Path.of("/dev/shm", name + process.pid()));
    }
  }

  private static String fakeTime() throws IOException {
    try (Stream<Path> folders = Files.list(Path.of("/usr/lib"))) {
      return folders
          .map(it -> it.resolve("faketime/libfaketimeMT.so.1"))
          .filter(Files::exists)
          .findAny()
          .orElseThrow(
              () -> new AssertionError("libfaketime is missing; scripts/test java installs it"))
          .toString();
    }
  }
}
