package nivis;

import java.util.Map;

/**
 * One read of a namespace.
 *
 * @param texts the records by their keys; {@link Runner} adds each write that the store
 *     acknowledges after the read
 * @param clock the store's time
 * @param identity a text that changes whenever the store may have lost writes
 * @param intactSince the latest moment at which the store may have lost writes with no change of
 *     its identity
 * @param warning a problem of the store, such as a setting that can lose writes; or null
 */
record Contents(
    Map<String, String> texts, long clock, String identity, long intactSince, String warning) {
  NodeRecord record(long node) {
    String key = Records.keyOf(node);
    return texts.containsKey(key) ? NodeRecord.parse(key, texts.get(key)) : NodeRecord.UNUSED;
  }

  /**
   * The write that sets a key to {@code text}, if the key still has the text that this read found.
   */
  Action.Swap set(String key, String text) {
    return new Action.Swap(key, texts.get(key), text);
  }
}
