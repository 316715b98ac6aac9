package nivis;

/** The host's two clocks. Reading them allocates nothing, which rules out {@code Instant}. */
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
