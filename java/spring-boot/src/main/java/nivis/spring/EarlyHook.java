package nivis.spring;

import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;

/**
 * A post-processor that Spring registers early. It therefore also sees beans that are created early
 * because another post-processor needs them, as happens with Apache Shiro.
 */
interface EarlyHook extends BeanPostProcessor, PriorityOrdered {
  @Override
  default int getOrder() {
    return LOWEST_PRECEDENCE;
  }
}
