package nivis;

/** What the protocol needs of the store next. */
sealed interface Action {
  /** Read again at once; or nothing more is needed. */
  enum NoWrite implements Action {
    READ,
    DONE
  }

  /** Read again after this time. */
  record Wait(long time) implements Action {}

  /**
   * A compare-and-swap of one key's whole text.
   *
   * @param old null if the key must not exist
   */
  record Swap(String key, String old, String text) implements Action {}
}
