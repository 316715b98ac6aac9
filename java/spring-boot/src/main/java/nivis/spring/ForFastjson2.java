package nivis.spring;

import com.alibaba.fastjson2.JSONWriter.Feature;
import com.alibaba.fastjson2.support.config.FastJsonConfig;
import com.alibaba.fastjson2.support.spring6.http.converter.FastJsonHttpMessageConverter;
import java.util.stream.Stream;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;

/**
 * Makes fastjson2's converters write large longs as strings, through fastjson2's feature {@code
 * BrowserCompatible}.
 */
@ConditionalOnClass(FastJsonHttpMessageConverter.class)
final class ForFastjson2 {
  @Bean
  static EarlyHook nivisFastjson2Converters() {
    return new MapperHook(
        bean -> {
          if (bean instanceof FastJsonHttpMessageConverter converter) {
            FastJsonConfig config = converter.getFastJsonConfig();
            config.setWriterFeatures(
                Stream.concat(
                        Stream.of(config.getWriterFeatures()), Stream.of(Feature.BrowserCompatible))
                    .distinct()
                    .toArray(Feature[]::new));
          }
          return bean;
        });
  }
}
