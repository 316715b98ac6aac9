package nivis.spring;

import java.lang.reflect.Method;
import java.util.Map;
import java.util.function.Consumer;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.http.MediaType;
import org.springframework.http.converter.HttpMessageConverter;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.TokenStreamFactory;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.util.JsonGeneratorDelegate;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.SerializationConfig;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.cfg.GeneratorSettings;
import tools.jackson.databind.cfg.MapperBuilder;
import tools.jackson.databind.cfg.SerializationContexts;
import tools.jackson.databind.jsontype.TypeSerializer;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.ser.SerializationContextExt;
import tools.jackson.databind.ser.SerializerCache;
import tools.jackson.databind.ser.SerializerFactory;
import tools.jackson.databind.util.TokenBuffer;

/**
 * The same as {@link ForJackson2}, for Jackson 3. A mapper of Jackson 3 cannot be changed, so each
 * mapper is rebuilt.
 */
@ConditionalOnClass(ObjectMapper.class)
final class ForJackson3 {
  private static final boolean HAS_CONVERTERS =
      ClassUtils.isPresent(
          "org.springframework.http.converter.AbstractJacksonHttpMessageConverter",
          ForJackson3.class.getClassLoader());

  /**
   * Spring Boot adds this module to each mapper that Spring Boot's builder makes, whether or not
   * the mapper is a bean.
   */
  @Bean
  static SimpleModule nivisJackson3Module() {
    return new Rule();
  }

  @Bean
  static EarlyHook nivisJackson3Mappers() {
    return new MapperHook(
        bean -> {
          if (bean instanceof ObjectMapper mapper) {
            return Rule.addTo(mapper);
          }
          Rule.addToAConverter(bean);
          return bean;
        });
  }

  private static final class Rule extends SimpleModule {
    private static final long serialVersionUID = 1;

    Rule() {
      super("nivis");
    }

    static ObjectMapper addTo(ObjectMapper mapper) {
      boolean needsIt =
          mapper.tokenStreamFactory() instanceof JsonFactory
              && mapper.registeredModules().stream().noneMatch(Rule.class::isInstance);
      return needsIt ? mapper.rebuild().addModule(new Rule()).build() : mapper;
    }

    /**
     * Adds the rule to the mapper of a message converter. This method uses reflection, since this
     * jar is built with Spring 6, which has no converter for Jackson 3.
     */
    static void addToAConverter(Object bean) {
      if (!HAS_CONVERTERS || !(bean instanceof HttpMessageConverter<?> converter)) {
        return;
      }
      Method register =
          ReflectionUtils.findMethod(
              bean.getClass(), "registerMappersForType", Class.class, Consumer.class);
      Method getter = ReflectionUtils.findMethod(bean.getClass(), "getMapper");
      if (register != null
          && getter != null
          && ReflectionUtils.invokeMethod(getter, bean) instanceof ObjectMapper old) {
        ObjectMapper mapper = addTo(old);
        Consumer<Map<MediaType, ObjectMapper>> forEachType =
            mappers -> converter.getSupportedMediaTypes().forEach(it -> mappers.put(it, mapper));
        if (mapper != old) {
          ReflectionUtils.invokeMethod(register, bean, Object.class, forEachType);
        }
      }
    }

    @Override
    public void setupModule(SetupContext context) {
      if (context.getOwner() instanceof MapperBuilder<?, ?> builder
          && builder.streamFactory() instanceof JsonFactory) {
        builder.serializationContexts(new Contexts(null, null, null));
      }
    }
  }

  private static final class Contexts extends SerializationContexts {
    private static final long serialVersionUID = 1;

    Contexts(TokenStreamFactory streams, SerializerFactory serializers, SerializerCache cache) {
      super(streams, serializers, cache);
    }

    @Override
    protected Contexts forMapper(
        Object mapper,
        TokenStreamFactory streams,
        SerializerFactory serializers,
        SerializerCache cache) {
      return new Contexts(streams, serializers, cache);
    }

    /**
     * Returns a context that wraps a mapper's output in a {@link Writer}. Each value that a mapper
     * writes begins in one of the context's {@code serialize} methods.
     */
    @Override
    public SerializationContextExt createContext(
        SerializationConfig config, GeneratorSettings settings) {
      return new SerializationContextExt(
          _streamFactory, config, settings, _serializerFactory, _cache) {
        @Override
        public void serializeValue(JsonGenerator out, Object value) {
          super.serializeValue(Writer.around(out), value);
        }

        @Override
        public void serializeValue(JsonGenerator out, Object value, JavaType type) {
          super.serializeValue(Writer.around(out), value, type);
        }

        @Override
        public void serializeValue(
            JsonGenerator out, Object value, JavaType type, ValueSerializer<Object> serializer) {
          super.serializeValue(Writer.around(out), value, type, serializer);
        }

        @Override
        public void serializePolymorphic(
            JsonGenerator out,
            Object value,
            JavaType type,
            ValueSerializer<Object> serializer,
            TypeSerializer types) {
          super.serializePolymorphic(Writer.around(out), value, type, serializer, types);
        }
      };
    }
  }

  private static final class Writer extends JsonGeneratorDelegate {
    private Writer(JsonGenerator out) {
      super(out, false);
    }

    static JsonGenerator around(JsonGenerator out) {
      return out instanceof TokenBuffer || out instanceof Writer ? out : new Writer(out);
    }

    @Override
    public JsonGenerator writeNumber(long value) {
      return JsonLongs.needsAString(value)
          ? writeString(Long.toString(value))
          : super.writeNumber(value);
    }

    @Override
    public JsonGenerator writeArray(long[] values, int offset, int length) {
      writeStartArray(values, length);
      for (int i = offset; i < offset + length; i++) {
        writeNumber(values[i]);
      }
      return writeEndArray();
    }
  }
}
