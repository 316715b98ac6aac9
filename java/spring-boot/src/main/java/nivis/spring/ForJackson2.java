package nivis.spring;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.util.JsonGeneratorDelegate;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationConfig;
import com.fasterxml.jackson.databind.cfg.CacheProvider;
import com.fasterxml.jackson.databind.jsontype.TypeSerializer;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.DefaultSerializerProvider;
import com.fasterxml.jackson.databind.ser.SerializerFactory;
import com.fasterxml.jackson.databind.util.TokenBuffer;
import java.io.IOException;
import java.lang.System.Logger.Level;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.http.converter.json.AbstractJackson2HttpMessageConverter;
import org.springframework.util.ClassUtils;

/**
 * Makes Jackson 2 write large longs as strings. The rule is applied where the JSON text is written.
 * So the rule also covers arrays, trees and the application's serializers, and does not affect
 * {@code convertValue}.
 */
@ConditionalOnClass(ObjectMapper.class)
final class ForJackson2 {
  private static final boolean HAS_CONVERTERS =
      ClassUtils.isPresent(
          "org.springframework.http.converter.json.AbstractJackson2HttpMessageConverter",
          ForJackson2.class.getClassLoader());

  /**
   * Spring Boot adds this module to each mapper that Spring Boot's builder makes, whether or not
   * the mapper is a bean.
   */
  @Bean
  static SimpleModule nivisJackson2Module() {
    return new SimpleModule("nivis") {
      private static final long serialVersionUID = 1;

      @Override
      public void setupModule(SetupContext context) {
        if (context.getOwner() instanceof ObjectMapper mapper) {
          Provider.install(mapper);
        }
      }
    };
  }

  @Bean
  static EarlyHook nivisJackson2Mappers() {
    return new MapperHook(
        bean -> {
          if (bean instanceof ObjectMapper mapper) {
            Provider.install(mapper);
          } else if (HAS_CONVERTERS
              && bean instanceof AbstractJackson2HttpMessageConverter converter) {
            Provider.install(converter.getObjectMapper());
          }
          return bean;
        });
  }

  /**
   * Wraps a mapper's output in a {@link Writer}. Each value that a mapper writes begins in one of
   * the {@code serialize} methods of this class.
   */
  private static final class Provider extends DefaultSerializerProvider {
    private static final long serialVersionUID = 1;

    private Provider(DefaultSerializerProvider old) {
      super(old);
    }

    private Provider(Provider old, SerializationConfig config, SerializerFactory factory) {
      super(old, config, factory);
    }

    private Provider(Provider old, CacheProvider caches) {
      super(old, caches);
    }

    static void install(ObjectMapper mapper) {
      // A mocked mapper has no factory.
      if (mapper.getFactory() == null
          || !JsonFactory.FORMAT_NAME_JSON.equals(mapper.getFactory().getFormatName())) {
        return;
      }
      if (mapper.getSerializerProvider() instanceof DefaultSerializerProvider.Impl usual) {
        mapper.setSerializerProvider(new Provider(usual));
      } else if (!(mapper.getSerializerProvider() instanceof Provider)) {
        System.getLogger("nivis")
            .log(
                Level.WARNING,
                "a mapper has a SerializerProvider of its own, so it writes IDs as numbers, which JavaScript rounds; give it a serializer for Long");
      }
    }

    @Override
    public Provider createInstance(SerializationConfig config, SerializerFactory factory) {
      return new Provider(this, config, factory);
    }

    @Override
    public Provider copy() {
      return new Provider(this);
    }

    @Override
    public Provider withCaches(CacheProvider caches) {
      return new Provider(this, caches);
    }

    @Override
    public void serializeValue(JsonGenerator out, Object value) throws IOException {
      super.serializeValue(Writer.around(out), value);
    }

    @Override
    public void serializeValue(JsonGenerator out, Object value, JavaType type) throws IOException {
      super.serializeValue(Writer.around(out), value, type);
    }

    @Override
    public void serializeValue(
        JsonGenerator out, Object value, JavaType type, JsonSerializer<Object> serializer)
        throws IOException {
      super.serializeValue(Writer.around(out), value, type, serializer);
    }

    @Override
    public void serializePolymorphic(
        JsonGenerator out,
        Object value,
        JavaType type,
        JsonSerializer<Object> serializer,
        TypeSerializer types)
        throws IOException {
      super.serializePolymorphic(Writer.around(out), value, type, serializer, types);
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
    public void writeNumber(long value) throws IOException {
      if (JsonLongs.needsAString(value)) {
        writeString(Long.toString(value));
      } else {
        super.writeNumber(value);
      }
    }

    @Override
    public void writeArray(long[] values, int offset, int length) throws IOException {
      writeStartArray(values, length);
      for (int i = offset; i < offset + length; i++) {
        writeNumber(values[i]);
      }
      writeEndArray();
    }
  }
}
