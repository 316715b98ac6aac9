package nivis;

/**
 * The host's wall clock and steady clock. Reading a clock must allocate nothing, so {@code Instant}
 * is not used.
 */
interface Clocks {
  Clocks SYSTEM =
      new Clocks() {
        @Override
        public long wallMillis() {
          return System.currentTimeMillis();
        }

        @Override
        public long steadyMicros() {
          return System.nanoTime() / 1_000;
        }
      };

  long wallMillis();

  long steadyMicros();
}
