package nivis.system;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.alibaba.fastjson2.support.spring6.http.converter.FastJsonHttpMessageConverter;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import nivis.spring.NivisJsonAutoConfiguration;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.http.MediaType;
import org.springframework.http.converter.HttpMessageConverter;
import org.springframework.http.converter.json.MappingJackson2HttpMessageConverter;
import org.springframework.mock.http.MockHttpOutputMessage;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerAdapter;
import tools.jackson.databind.json.JsonMapper;

/** One rule for each mapper: only a long that JavaScript cannot hold becomes a string. */
@SuppressWarnings("removal") // Spring 7 deprecates the converter for Jackson 2.
class JsonTest {
  private static final long EXACT = (1L << 53) - 1;
  private static final long LARGE = EXACT + 1;

  public record Reply(long a, Long b, List<Long> c, long[] d, Map<String, Object> e, long f) {}

  private static final Reply REPLY =
      new Reply(
          LARGE,
          -LARGE,
          List.of(100L, LARGE),
          new long[] {EXACT, LARGE},
          Map.of("id", LARGE),
          -EXACT);
  private static final String EXPECTED =
      "{'a':'L','b':'-L','c':[100,'L'],'d':[E,'L'],'e':{'id':'L'},'f':-E}"
          .replace('\'', '"')
          .replace("L", "" + LARGE)
          .replace("E", "" + EXACT);

  private final ApplicationContextRunner application =
      new ApplicationContextRunner().withUserConfiguration(NivisJsonAutoConfiguration.class);

  @Test
  void aMapperOfJackson2() {
    application
        .withBean(ObjectMapper.class, ObjectMapper::new)
        .run(
            context -> {
              ObjectMapper mapper = context.getBean(ObjectMapper.class);
              assertEquals(EXPECTED, mapper.writeValueAsString(REPLY));
              assertEquals(EXPECTED, mapper.writerFor(Reply.class).writeValueAsString(REPLY));
              assertEquals(EXPECTED, mapper.copy().writeValueAsString(mapper.valueToTree(REPLY)));
              assertEquals(REPLY.c(), mapper.readValue(EXPECTED, Reply.class).c());
              assertEquals(LARGE, mapper.convertValue(REPLY, Map.class).get("a"));
            });
  }

  @Test
  void aMapperOfJackson3() {
    application
        .withBean(JsonMapper.class, () -> JsonMapper.builder().build())
        .run(
            context -> {
              JsonMapper mapper = context.getBean(JsonMapper.class);
              assertEquals(EXPECTED, mapper.writeValueAsString(REPLY));
              assertEquals(EXPECTED, mapper.writerFor(Reply.class).writeValueAsString(REPLY));
              assertEquals(
                  EXPECTED, mapper.rebuild().build().writeValueAsString(mapper.valueToTree(REPLY)));
              assertEquals(REPLY.c(), mapper.readValue(EXPECTED, Reply.class).c());
              assertEquals(LARGE, mapper.convertValue(REPLY, Map.class).get("a"));
            });
  }

  @Test
  void aCacheThatWritesTypesGetsItsLongsBack() {
    ObjectMapper mapper = new ObjectMapper();
    mapper.activateDefaultTyping(
        mapper.getPolymorphicTypeValidator(),
        ObjectMapper.DefaultTyping.NON_FINAL,
        JsonTypeInfo.As.PROPERTY);
    Map<String, Object> cached = new HashMap<>(Map.of("id", LARGE, "count", 1L));
    application
        .withBean(ObjectMapper.class, () -> mapper)
        .run(
            context ->
                assertEquals(
                    cached, mapper.readValue(mapper.writeValueAsString(cached), Object.class)));
  }

  @Test
  void convertersThatAreNoBeans() throws Exception {
    assertFollowsTheRule(new MappingJackson2HttpMessageConverter(new ObjectMapper()));
    assertFollowsTheRule(new FastJsonHttpMessageConverter());
  }

  static void assertFollowsTheRule(HttpMessageConverter<Object> converter) throws IOException {
    var controllers = new RequestMappingHandlerAdapter();
    controllers.setMessageConverters(List.of(converter));
    new ApplicationContextRunner()
        .withUserConfiguration(NivisJsonAutoConfiguration.class)
        .withBean(RequestMappingHandlerAdapter.class, () -> controllers)
        .run(ApplicationContext::getId);
    var response = new MockHttpOutputMessage();
    converter.write(REPLY, MediaType.APPLICATION_JSON, response);
    assertEquals(EXPECTED, response.getBodyAsString());
  }

  @Test
  void aPropertyOrASmallLayoutTurnsItOff() {
    Map<String, String> texts =
        Map.of(
            "nivis.json-strings=false", "" + LARGE,
            "nivis.layout=js-safe", "" + LARGE,
            "nivis.layout=time:41,node:5,seq:8", "\"" + LARGE + "\"",
            "nivis.layout=js-safe nivis.json-strings=true", "\"" + LARGE + "\"");
    texts.forEach(
        (properties, text) ->
            application
                .withPropertyValues(properties.split(" "))
                .withBean(ObjectMapper.class, ObjectMapper::new)
                .run(
                    context ->
                        assertEquals(
                            text,
                            context.getBean(ObjectMapper.class).writeValueAsString(LARGE),
                            properties)));
  }
}
