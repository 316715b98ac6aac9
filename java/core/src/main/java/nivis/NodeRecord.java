package nivis;

import java.math.BigInteger;

/**
 * A node's record.
 *
 * @param ceiling no ID of this node has this time or a later one
 * @param token null once the node is released
 * @param version unsigned; it grows with each write, so that no text returns
 */
record NodeRecord(long ceiling, Token token, long version, String holder) {
  /** What a node without a record counts as. */
  static final NodeRecord UNUSED = new NodeRecord(0, null, 0, "");

  private static final String RESERVED_FOR = "reserved:";

  /** Marks one write. All writes of one claim share the first half. */
  record Token(long claim, long nonce) {
    /** Whether the crate has taken the node under load, and gives it back to a crowded pool. */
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

  /** Written out: on JDK 17, calling any record's own equals keeps its class loader alive. */
  @Override
  public boolean equals(Object other) {
    return other instanceof NodeRecord record && text().equals(record.text());
  }

  @Override
  public int hashCode() {
    return text().hashCode();
  }

  /** The version after this one, with another ceiling and token. */
  NodeRecord next(long newCeiling, Token newToken) {
    return new NodeRecord(Micros.upToMillis(newCeiling), newToken, version + 1, holder);
  }

  /**
   * This reservation, as the version after a record that has replaced it. The second half of its
   * token is the time that earlier IDs did not reach, in milliseconds.
   */
  NodeRecord inPlaceOf(NodeRecord found) {
    long usedUntil = Math.max(token.nonce, found.ceiling / Micros.MILLI);
    return new NodeRecord(
        Micros.END_OF_TIME, new Token(token.claim, usedUntil), found.version + 1, holder);
  }

  boolean isReserved() {
    return holder.startsWith(RESERVED_FOR) && token != null && ceiling >= Micros.END_OF_TIME;
  }

  /** Whether nobody has leased the node since a reservation was given back. */
  boolean wasReserved() {
    return holder.startsWith(RESERVED_FOR) && token == null;
  }
}
