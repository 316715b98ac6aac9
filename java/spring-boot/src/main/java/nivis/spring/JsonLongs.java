package nivis.spring;

/** Which numbers JavaScript can hold exactly. */
final class JsonLongs {
  /** JavaScript's {@code Number.MAX_SAFE_INTEGER}. */
  static final long LARGEST_EXACT = (1L << 53) - 1;

  private JsonLongs() {}

  static boolean needsAString(long value) {
    return value > LARGEST_EXACT || value < -LARGEST_EXACT;
  }
}
