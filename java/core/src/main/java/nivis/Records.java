package nivis;

import java.util.HexFormat;
import nivis.NivisException.Kind;

/** What all records share: their keys, and the form {@code format=1 name=value ...}. */
final class Records {
  static final String LAYOUT = "layout";
  static final String CHANGE = "change";
  static final String RESERVED = "reserved";
  static final String NODE = "node-";

  private Records() {}

  static String keyOf(long node) {
    return NODE + node;
  }

  /** The node that a key names; null if the key is not a node's key. */
  static Long nodeOf(String key) {
    return key.matches(NODE + "(0|[1-9][0-9]{0,17})")
        ? Long.valueOf(key.substring(NODE.length()))
        : null;
  }

  /**
   * Splits a record into its values. Throws unless the record has the fields {@code names}, in this
   * order.
   */
  static String[] values(String key, String text, String... names) {
    String[] pairs = text.split(" ", names.length + 1);
    if (pairs[0].startsWith("format=") && !pairs[0].equals("format=1")) {
      throw Kind.STORE_UNREADABLE.because(
          key + " has " + pairs[0] + ", and this nivis reads 1; upgrade it");
    }
    if (!pairs[0].equals("format=1") || pairs.length <= names.length) {
      throw damaged(key, text);
    }
    String[] values = new String[names.length];
    for (int i = 0; i < names.length; i++) {
      if (!pairs[i + 1].startsWith(names[i] + "=")) {
        throw damaged(key, text);
      }
      values[i] = pairs[i + 1].substring(names[i].length() + 1);
    }
    return values;
  }

  /** Parses a time in milliseconds, and returns the time in microseconds. */
  static long time(String millis) {
    long value = Long.parseLong(millis);
    if (value < 0 || value > Long.MAX_VALUE / Micros.MILLI) {
      throw new NumberFormatException(millis);
    }
    return value * Micros.MILLI;
  }

  static String hex(long value) {
    return HexFormat.of().toHexDigits(value);
  }

  /** The 64-bit FNV-1a hash. */
  static long hash(byte[] bytes) {
    long hash = 0xcbf2_9ce4_8422_2325L;
    for (byte next : bytes) {
      hash = (hash ^ (next & 0xff)) * 0x0100_0000_01b3L;
    }
    return hash;
  }

  static NivisException damaged(String key, String text) {
    return Kind.STORE_UNREADABLE.because(
        key
            + " is damaged: \""
            + text.replaceAll("\\p{Cntrl}", "?")
            + "\". To recover, stop the process that holds it, wait until the clock has passed its last ID, and delete that record");
  }
}
