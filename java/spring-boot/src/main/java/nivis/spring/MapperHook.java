package nivis.spring;

import java.util.function.UnaryOperator;
import org.springframework.util.ClassUtils;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerAdapter;

/**
 * Passes each bean to a function, which may replace the bean. Each of Spring MVC's message
 * converters is passed to the function too, since an application's own converter is often not a
 * bean.
 */
record MapperHook(UnaryOperator<Object> change) implements EarlyHook {
  private static final boolean HAS_MVC =
      ClassUtils.isPresent(
          "org.springframework.web.servlet.DispatcherServlet", MapperHook.class.getClassLoader());

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (HAS_MVC && bean instanceof RequestMappingHandlerAdapter controllers) {
      for (Object converter : controllers.getMessageConverters()) {
        change.apply(converter);
      }
    }
    return change.apply(bean);
  }
}
