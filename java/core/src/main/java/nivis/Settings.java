package nivis;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import javax.sql.DataSource;

/**
 * A builder's options, checked and with their defaults.
 *
 * @param dataSource null if the generator has no store: in tests, or on an in-memory database
 */
record Settings(
    Request request,
    DataSource dataSource,
    String namespace,
    boolean isCached,
    boolean allowsAReplica) {
  /**
   * The host name and the process id, for people who list the nodes. The protocol does not rely on
   * this name.
   */
  static String processName() {
    String host = hostName().replaceAll("[^!-~]", "");
    return host.substring(0, Math.min(host.length(), 64)) + ":" + ProcessHandle.current().pid();
  }

  /**
   * Finds the host name without {@code InetAddress}, which would ask a name server and can take
   * seconds.
   */
  private static String hostName() {
    try {
      return Files.readString(Path.of("/proc/sys/kernel/hostname"));
    } catch (IOException e) {
      return Objects.requireNonNullElse(System.getenv("COMPUTERNAME"), "jvm");
    }
  }
}
