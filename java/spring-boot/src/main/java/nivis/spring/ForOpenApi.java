package nivis.spring;

import io.swagger.v3.oas.models.OpenAPI;
import io.swagger.v3.oas.models.Operation;
import io.swagger.v3.oas.models.SpecVersion;
import io.swagger.v3.oas.models.media.Content;
import io.swagger.v3.oas.models.media.Schema;
import io.swagger.v3.oas.models.responses.ApiResponse;
import java.math.BigDecimal;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.springdoc.core.customizers.GlobalOpenApiCustomizer;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;

/** Makes springdoc describe each {@code long} as an integer or a string. */
@ConditionalOnClass(GlobalOpenApiCustomizer.class)
final class ForOpenApi {
  @Bean
  GlobalOpenApiCustomizer nivisOpenApiLongs() {
    return api ->
        new Longs(api.getSpecVersion() == SpecVersion.V31 || api.getOpenapi().startsWith("3.1"))
            .visit(api);
  }

  /**
   * Changes the schemas of all {@code long} values in one API. OpenAPI 3.1 allows a list of types.
   * OpenAPI 3.0 does not, so there the schema uses {@code oneOf}.
   */
  private record Longs(boolean hasListsOfTypes) {
    void visit(OpenAPI api) {
      if (api.getComponents() != null) {
        values(api.getComponents().getSchemas()).forEach(this::visit);
        values(api.getComponents().getResponses()).forEach(this::visit);
      }
      values(api.getPaths()).flatMap(path -> path.readOperations().stream()).forEach(this::visit);
    }

    /**
     * Changes the requests as well as the responses, since a client sends an ID back as the string
     * that the client received.
     */
    private void visit(Operation operation) {
      all(operation.getParameters()).forEach(parameter -> visit(parameter.getSchema()));
      if (operation.getRequestBody() != null) {
        visit(operation.getRequestBody().getContent());
      }
      values(operation.getResponses()).forEach(this::visit);
    }

    private void visit(ApiResponse response) {
      visit(response.getContent());
    }

    private void visit(Content content) {
      values(content).forEach(type -> visit(type.getSchema()));
    }

    private void visit(Schema<?> schema) {
      if (schema == null) {
        return;
      }
      values(schema.getProperties()).forEach(this::visit);
      all(schema.getAllOf()).forEach(this::visit);
      all(schema.getAnyOf()).forEach(this::visit);
      all(schema.getOneOf()).forEach(this::visit);
      visit(schema.getItems());
      if (schema.getAdditionalProperties() instanceof Schema<?> value) {
        visit(value);
      }
      boolean isAnInteger =
          "integer".equals(schema.getType()) || all(schema.getTypes()).anyMatch("integer"::equals);
      if (isAnInteger && "int64".equals(schema.getFormat())) {
        allowAString(schema);
      }
    }

    private void allowAString(Schema<?> schema) {
      if (hasListsOfTypes) {
        Set<String> types = new LinkedHashSet<>(List.of("integer", "string"));
        all(schema.getTypes()).forEach(types::add);
        schema.setTypes(types);
        return;
      }
      BigDecimal largest = BigDecimal.valueOf(JsonLongs.LARGEST_EXACT);
      schema.setType(null);
      schema.setTypes(null);
      schema.addOneOfItem(
          new Schema<>().type("integer").minimum(largest.negate()).maximum(largest));
      schema.addOneOfItem(new Schema<>().type("string").pattern("^-?[0-9]+$"));
    }

    private static <T> Stream<T> values(Map<String, T> map) {
      return map == null ? Stream.empty() : map.values().stream();
    }

    private static <T> Stream<T> all(Collection<T> items) {
      return items == null ? Stream.empty() : items.stream();
    }
  }
}
