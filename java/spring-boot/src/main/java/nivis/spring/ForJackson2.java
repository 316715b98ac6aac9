package nivis.spring;

import com.fasterxml.jackson.databind.BeanDescription;
import com.fasterxml.jackson.databind.SerializationConfig;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.BeanPropertyWriter;
import com.fasterxml.jackson.databind.ser.BeanSerializerModifier;
import com.fasterxml.jackson.databind.ser.std.ToStringSerializer;
import java.util.List;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Bean;

/** Has Jackson 2 write the IDs of {@code ASSIGN_ID} as strings. Other numbers stay as they are. */
@ConditionalOnClass(
    value = SimpleModule.class,
    name = "com.baomidou.mybatisplus.core.metadata.TableInfo")
@ConditionalOnProperty(name = "nivis.json-strings", matchIfMissing = true)
final class ForJackson2 {
  @Bean
  SimpleModule nivisJackson2Module() {
    return new SimpleModule("nivis").setSerializerModifier(new IdsAsStrings());
  }

  private static final class IdsAsStrings extends BeanSerializerModifier {
    private static final long serialVersionUID = 1;

    @Override
    public List<BeanPropertyWriter> changeProperties(
        SerializationConfig config, BeanDescription bean, List<BeanPropertyWriter> properties) {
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
