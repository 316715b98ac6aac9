package nivis.spring;

import java.util.List;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Bean;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.SerializationConfig;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.ser.BeanPropertyWriter;
import tools.jackson.databind.ser.ValueSerializerModifier;
import tools.jackson.databind.ser.std.ToStringSerializer;

/** Has Jackson 3 write the IDs of {@code ASSIGN_ID} as strings. Other numbers stay as they are. */
@ConditionalOnClass(
    value = SimpleModule.class,
    name = "com.baomidou.mybatisplus.core.metadata.TableInfo")
@ConditionalOnProperty(name = "nivis.json-strings", matchIfMissing = true)
final class ForJackson3 {
  @Bean
  SimpleModule nivisJackson3Module() {
    return new SimpleModule("nivis").setSerializerModifier(new IdsAsStrings());
  }

  private static final class IdsAsStrings extends ValueSerializerModifier {
    private static final long serialVersionUID = 1;

    @Override
    public List<BeanPropertyWriter> changeProperties(
        SerializationConfig config,
        BeanDescription.Supplier bean,
        List<BeanPropertyWriter> properties) {
      for (BeanPropertyWriter property : properties) {
        if (!property.hasSerializer()
            && property.getMember() != null
            && ForMyBatisPlus.isAssignedId(bean.getBeanClass(), property.getMember().getName())) {
          property.assignSerializer(ToStringSerializer.instance);
        }
      }
      return properties;
    }
  }
}
