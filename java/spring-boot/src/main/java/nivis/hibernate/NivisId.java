package nivis.hibernate;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.hibernate.annotations.IdGeneratorType;
import org.hibernate.annotations.ValueGenerationType;

/**
 * Makes nivis generate an entity's ID, in place of {@code @GeneratedValue}. The annotation fills a
 * key or another column, of the type {@code Long}, {@code long} or {@code String}. A value that was
 * set beforehand is kept.
 *
 * <pre>
 * &#64;Id &#64;NivisId Long id;
 * &#64;NivisId String orderNumber;
 * </pre>
 */
@IdGeneratorType(NivisIdGenerator.class)
@ValueGenerationType(generatedBy = NivisIdGenerator.class)
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.FIELD, ElementType.METHOD})
public @interface NivisId {
  /**
   * The name of the Hibernate setting that holds the generator. With Spring Boot, nivis fills this
   * setting. Without Spring Boot, fill the setting yourself:
   *
   * <pre>{@code
   * properties.put(NivisId.SETTING, (LongSupplier) ids::nextId);
   * }</pre>
   */
  String SETTING = "nivis.generator";
}
