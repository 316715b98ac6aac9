package nivis.system;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** A relay on loopback that puts a server a round trip away. */
final class Distance implements AutoCloseable {
  private final ServerSocket listener = new ServerSocket(0, 500, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final ScheduledExecutorService wire = Executors.newSingleThreadScheduledExecutor();
  private final Server server;

  Distance(Server server, Duration roundTrip) throws IOException {
    this.server = server;
    threads.submit(
        () -> {
          while (true) {
            Socket client = listener.accept();
            try {
              Socket upstream = new Socket(InetAddress.getLoopbackAddress(), server.port);
              threads.submit(() -> copy(client, upstream, Duration.ZERO));
              threads.submit(() -> copy(upstream, client, roundTrip));
            } catch (IOException serverIsDown) {
              client.close();
            }
          }
        });
  }

  String jdbcUrl() {
    return server.jdbcUrl().replace(":" + server.port, ":" + listener.getLocalPort());
  }

  private Void copy(Socket from, Socket to, Duration delay) throws IOException {
    byte[] buffer = new byte[65_536];
    try {
      to.setTcpNoDelay(true);
      for (int count; (count = from.getInputStream().read(buffer)) > 0; ) {
        byte[] bytes = Arrays.copyOf(buffer, count);
        later(delay, () -> to.getOutputStream().write(bytes));
      }
    } finally {
      later(delay, to);
    }
    return null;
  }

  private void later(Duration delay, AutoCloseable step) {
    wire.schedule(
        () -> {
          step.close();
          return null;
        },
        delay.toMillis(),
        TimeUnit.MILLISECONDS);
  }

  @Override
  public void close() throws IOException {
    listener.close();
    threads.shutdownNow();
    wire.shutdown();
  }
}
