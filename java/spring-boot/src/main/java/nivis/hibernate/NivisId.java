package nivis.hibernate;

import com.fasterxml.jackson.annotation.JacksonAnnotationsInside;
import com.fasterxml.jackson.annotation.JsonFormat;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.hibernate.annotations.IdGeneratorType;

/**
 * Has nivis make an entity's ID, in place of {@code @GeneratedValue}. Jackson writes it as a
 * string, which JavaScript cannot round.
 *
 * <pre>
 * &#64;Id &#64;NivisId Long id;
 * </pre>
 */
@IdGeneratorType(NivisIdGenerator.class)
@JacksonAnnotationsInside
@JsonFormat(shape = JsonFormat.Shape.STRING)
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
