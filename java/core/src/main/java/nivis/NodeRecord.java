package nivis;

import java.math.BigInteger;

/**
 * A node's record.
 *
 * @param ceiling no ID of this node has this time or a later one
 * @param token null once the node is released
 * @param version an unsigned number that grows with each write, so that the record never has the
 *     same text twice
 */
record NodeRecord(long ceiling, Token token, long version, String holder) {
  /** What a node without a record counts as. */
  static final NodeRecord UNUSED = new NodeRecord(0, null, 0, "");

  private static final String RESERVED_FOR = "reserved:";

  /**
   * Marks one write. All writes of one claim have the same {@code claim}, and each write has a new
   * {@code nonce}.
   */
  record Token(long claim, long nonce) {
    /**
     * Whether a generator of the Rust crate has taken the node as an extra node under load. That
     * generator gives the node back when the pool is crowded.
     */
    boolean isOfAnExtraNode() {
      return claim >>> 32 == 0xeeee_eeeeL;
    }

    static Token parse(String hex) {
      BigInteger value = new BigInteger(hex, 16);
      if (hex.startsWith("-") || value.bitLength() > 128) {
        throw new NumberFormatException(hex);
      }
      return new Token(value.shiftRight(64).longValue(), value.longValue());
    }
  }

  static NodeRecord parse(String key, String text) {
    String[] values = Records.values(key, text, "ceiling", "token", "version", "holder");
    try {
      Token token = values[1].equals("none") ? null : Token.parse(values[1]);
      return new NodeRecord(
          Records.time(values[0]), token, Long.parseUnsignedLong(values[2]), values[3]);
    } catch (NumberFormatException e) {
      throw Records.damaged(key, text);
    }
  }

  String text() {
    return "format=1 ceiling="
        + ceiling / Micros.MILLI
        + " token="
        + (token == null ? "none" : Records.hex(token.claim) + Records.hex(token.nonce))
        + " version="
        + Long.toUnsignedString(version)
        + " holder="
        + holder;
  }

  /**
   * This method is written by hand. On JDK 17, a call of a record's generated {@code equals} keeps
   * the record's class loader from being garbage collected.
   */
  @Override
  public boolean equals(Object other) {
    return other instanceof NodeRecord record && text().equals(record.text());
  }

  @Override
  public int hashCode() {
    return text().hashCode();
  }

  /** The next version of this record, with another ceiling and token. */
  NodeRecord next(long newCeiling, Token newToken) {
    return new NodeRecord(Micros.upToMillis(newCeiling), newToken, version + 1, holder);
  }

  /**
   * The record that writes this reservation back over {@code found}, after the store has lost the
   * reservation. The second half of a reservation's token is a time, in milliseconds, that no
   * earlier ID of the node has reached.
   */
  NodeRecord inPlaceOf(NodeRecord found) {
    long usedUntil = Math.max(token.nonce, found.ceiling / Micros.MILLI);
    return new NodeRecord(
        Micros.END_OF_TIME, new Token(token.claim, usedUntil), found.version + 1, holder);
  }

  boolean isReserved() {
    return holder.startsWith(RESERVED_FOR) && token != null && ceiling >= Micros.END_OF_TIME;
  }

  /**
   * Whether the node was reserved, the reservation was given back, and nobody has leased the node
   * since.
   */
  boolean wasReserved() {
    return holder.startsWith(RESERVED_FOR) && token == null;
  }
}
