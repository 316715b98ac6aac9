package nivis.system.crac;

/** See {@link Core}. */
public interface Resource {
  void beforeCheckpoint(Context context) throws Exception;

  void afterRestore(Context context) throws Exception;
}
