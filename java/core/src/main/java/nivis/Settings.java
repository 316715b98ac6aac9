package nivis;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import javax.sql.DataSource;

/**
 * A builder's options, checked and with their defaults.
 *
 * @param dataSource null in a generator for tests
 */
record Settings(
    Request request,
    DataSource dataSource,
    String namespace,
    boolean isCached,
    boolean allowsAReplica) {
  /** The host and the process id, for people who list the nodes. Nothing relies on it. */
  static String processName() {
    String host = hostName().replaceAll("[^!-~]", "");
    return host.substring(0, Math.min(host.length(), 64)) + ":" + ProcessHandle.current().pid();
  }

  /** InetAddress would ask a name server, which can take seconds. */
  private static String hostName() {
    try {
      return Files.readString(Path.of("/proc/sys/kernel/hostname"));
    } catch (IOException e) {
      return Objects.requireNonNullElse(System.getenv("COMPUTERNAME"), "jvm");
    }
  }
}
