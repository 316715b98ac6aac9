package nivis.hibernate;

import java.util.EnumSet;
import java.util.function.LongSupplier;
import org.hibernate.HibernateException;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.generator.BeforeExecutionGenerator;
import org.hibernate.generator.EventType;

/**
 * What Hibernate runs for {@link NivisId}, which has an example. It finds the generator among the
 * settings, since injection into ID generators differs between releases of Spring and Hibernate.
 */
public final class NivisIdGenerator implements BeforeExecutionGenerator {
  private static final long serialVersionUID = 1;

  /** For Hibernate. */
  public NivisIdGenerator() {}

  @Override
  public Object generate(
      SharedSessionContractImplementor session, Object entity, Object current, EventType event) {
    if (session.getFactory().getProperties().get(NivisId.SETTING) instanceof LongSupplier ids) {
      return ids.getAsLong();
    }
    throw new HibernateException(
        "@NivisId has no generator; set Hibernate's property "
            + NivisId.SETTING
            + " to a LongSupplier, or in a test slice of Spring Boot add @ImportAutoConfiguration(NivisAutoConfiguration.class)");
  }

  @Override
  public EnumSet<EventType> getEventTypes() {
    return EnumSet.of(EventType.INSERT);
  }
}
