package nivis;

/**
 * The record of the latest <em>change</em>. A change is any sign that the store may have lost
 * writes, such as a restart or a failover.
 *
 * @param at when the change was noticed
 * @param until the time by which every lease from before the change has ended
 * @param term the longest term of any holder since the change
 * @param identity a hash of the store's identity
 */
record Change(long at, long until, long term, long identity) {
  /** Returns null if the record is missing or damaged. */
  static Change parse(String text) {
    if (text == null) {
      return null;
    }
    try {
      String[] values =
          Records.values(Records.CHANGE, text, "at", "until", "term", "lanes", "identity");
      return new Change(
          Records.time(values[0]),
          Records.time(values[1]),
          Records.time(values[2]),
          Long.parseUnsignedLong(values[4], 16));
    } catch (NivisException | NumberFormatException e) {
      return null;
    }
  }

  String text() {
    return "format=1 at="
        + at / Micros.MILLI
        + " until="
        + until / Micros.MILLI
        + " term="
        + term / Micros.MILLI
        + " lanes=spare identity="
        + Records.hex(identity);
  }
}
