package nivis.hibernate;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.hibernate.annotations.IdGeneratorType;
import org.hibernate.annotations.ValueGenerationType;

/**
 * Has nivis make an entity's ID, in place of {@code @GeneratedValue}. It fills a key or another
 * column, of the type {@code Long}, {@code long} or {@code String}. A value that was set beforehand
 * is kept.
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
   * The setting of Hibernate that holds the generator. Spring Boot sets it; elsewhere, do so
   * yourself.
   *
   * <pre>{@code
   * properties.put(NivisId.SETTING, (LongSupplier) ids::nextId);
   * }</pre>
   */
  String SETTING = "nivis.generator";
}
