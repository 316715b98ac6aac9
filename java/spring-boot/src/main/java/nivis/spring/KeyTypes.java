package nivis.spring;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Set;

/**
 * The types that can hold an ID. For a key of any other type, MyBatis-Plus and MyBatis-Flex would
 * cut off a part of the ID.
 */
final class KeyTypes {
  private static final Set<Class<?>> WIDE =
      Set.of(long.class, String.class, BigInteger.class, BigDecimal.class);

  private KeyTypes() {}

  static void check(Class<?> entity, String key, Class<?> type) {
    if (!type.isAssignableFrom(Long.class) && !WIDE.contains(type)) {
      throw new IllegalArgumentException(
          entity.getName()
              + "."
              + key
              + " has the type "
              + type.getSimpleName()
              + ", which cannot hold a Snowflake ID, so its keys would repeat; make it a Long, or let the database count it");
    }
  }
}
