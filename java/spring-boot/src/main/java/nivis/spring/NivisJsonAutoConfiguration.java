package nivis.spring;

import nivis.Layout;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Import;
import org.springframework.core.type.AnnotatedTypeMetadata;

/**
 * One rule for the application's JSON: a {@code long} that JavaScript cannot hold exactly is
 * written as a string, and a smaller {@code long} stays a number. By default, the rule is off for a
 * layout of at most 53 bits. This property turns the rule off for any layout:
 *
 * <pre>
 * nivis.json-strings=false
 * </pre>
 */
@AutoConfiguration
@Conditional(NivisJsonAutoConfiguration.IsOn.class)
@Import({ForJackson2.class, ForJackson3.class, ForFastjson2.class, ForOpenApi.class})
public final class NivisJsonAutoConfiguration {
  private NivisJsonAutoConfiguration() {}

  static final class IsOn implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata type) {
      Binder properties = Binder.get(context.getEnvironment());
      return properties
          .bind("nivis.json-strings", Boolean.class)
          .orElseGet(
              () ->
                  properties
                      .bind("nivis.layout", String.class)
                      .map(IsOn::hasLargeIds)
                      .orElse(true));
    }

    private static boolean hasLargeIds(String text) {
      Layout layout = Layout.parse(text);
      try {
        layout.decode(JsonLongs.LARGEST_EXACT + 1);
        return true;
      } catch (IllegalArgumentException doesNotFit) {
        return false;
      }
    }
  }
}
