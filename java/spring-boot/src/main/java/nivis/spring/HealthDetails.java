package nivis.spring;

import java.util.LinkedHashMap;
import java.util.Map;
import nivis.Status;

/** What the health endpoint shows of a generator. */
final class HealthDetails {
  private HealthDetails() {}

  static Map<String, Object> of(Status status) {
    Map<String, Object> details = new LinkedHashMap<>();
    details.put("node", status.node());
    details.put("leaseRemainingSeconds", status.leaseRemaining().toSeconds());
    details.put("timestampErrorMillis", status.timestampError().toMillis());
    status.problem().ifPresent(problem -> details.put("problem", problem));
    return details;
  }
}
