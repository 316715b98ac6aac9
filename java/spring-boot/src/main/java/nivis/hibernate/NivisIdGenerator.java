package nivis.hibernate;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.util.EnumSet;
import java.util.function.LongSupplier;
import org.hibernate.HibernateException;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.generator.AnnotationBasedGenerator;
import org.hibernate.generator.BeforeExecutionGenerator;
import org.hibernate.generator.EventType;
import org.hibernate.generator.GeneratorCreationContext;

/**
 * The class that Hibernate runs for {@link NivisId}; see that annotation for an example. This class
 * finds the generator among Hibernate's settings, since injection into ID generators differs
 * between releases of Spring and Hibernate.
 */
public final class NivisIdGenerator
    implements BeforeExecutionGenerator, AnnotationBasedGenerator<NivisId> {
  private static final long serialVersionUID = 1;

  /** The field or getter that has the annotation. */
  private transient Member member;

  private boolean isText;

  /** Hibernate calls this constructor. Applications do not need it. */
  public NivisIdGenerator() {}

  @Override
  public void initialize(NivisId annotation, Member annotated, GeneratorCreationContext context) {
    Class<?> type =
        annotated instanceof Field field ? field.getType() : ((Method) annotated).getReturnType();
    isText = type == String.class;
    if (!isText && type != long.class && !type.isAssignableFrom(Long.class)) {
      throw new HibernateException(
          "@NivisId needs a Long, a long or a String, and cannot fill " + annotated);
    }
    ((AccessibleObject) annotated).setAccessible(true);
    member = annotated;
  }

  @Override
  public Object generate(
      SharedSessionContractImplementor session, Object entity, Object current, EventType event) {
    Object given = current == null ? valueIn(entity) : current;
    if (given != null && !given.equals(0L) && !given.equals("")) {
      return given;
    }
    if (session.getFactory().getProperties().get(NivisId.SETTING) instanceof LongSupplier ids) {
      long id = ids.getAsLong();
      return isText ? Long.toString(id) : id;
    }
    throw new HibernateException(
        "@NivisId has no generator; set Hibernate's property "
            + NivisId.SETTING
            + " to a LongSupplier, or import NivisAutoConfiguration");
  }

  @Override
  public boolean allowAssignedIdentifiers() {
    return true;
  }

  @Override
  public EnumSet<EventType> getEventTypes() {
    return EnumSet.of(EventType.INSERT);
  }

  /**
   * Reads the annotated value from the entity, since Hibernate 6 does not pass a key that was set
   * beforehand to {@link #generate}.
   */
  private Object valueIn(Object entity) {
    if (!member.getDeclaringClass().isInstance(entity)) {
      return null;
    }
    try {
      return member instanceof Field field ? field.get(entity) : ((Method) member).invoke(entity);
    } catch (ReflectiveOperationException e) {
      throw new HibernateException("@NivisId cannot read " + member, e);
    }
  }
}
