package nivis;

/** What the protocol needs of the store next. */
sealed interface Action {
  /** {@code READ} means to read again at once. {@code DONE} means that nothing more is needed. */
  enum NoWrite implements Action {
    READ,
    DONE
  }

  /** Read again after a pause of {@code time} microseconds. */
  record Wait(long time) implements Action {}

  /**
   * A compare-and-swap of one key's whole text.
   *
   * @param old the text that the key must have now; null if the key must not exist
   */
  record Swap(String key, String old, String text) implements Action {}
}
