package nivis;

import java.util.Map;

/**
 * One read of a namespace.
 *
 * @param texts the records by their keys; the reader adds its acknowledged writes
 * @param clock the store's time
 * @param identity a text that changes whenever the store may have lost writes
 * @param intactSince the latest moment at which it may have lost writes with no change of identity
 * @param warning what weakens the promises, or null
 */
record Contents(
    Map<String, String> texts, long clock, String identity, long intactSince, String warning) {
  NodeRecord record(long node) {
    String key = Records.keyOf(node);
    return texts.containsKey(key) ? NodeRecord.parse(key, texts.get(key)) : NodeRecord.UNUSED;
  }

  /** The write that replaces what was read here. */
  Action.Swap set(String key, String text) {
    return new Action.Swap(key, texts.get(key), text);
  }
}
