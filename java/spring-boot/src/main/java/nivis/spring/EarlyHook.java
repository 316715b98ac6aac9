package nivis.spring;

import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;

/** A post-processor that also sees the beans which other post-processors need, as Shiro's do. */
interface EarlyHook extends BeanPostProcessor, PriorityOrdered {
  @Override
  default int getOrder() {
    return LOWEST_PRECEDENCE;
  }
}
