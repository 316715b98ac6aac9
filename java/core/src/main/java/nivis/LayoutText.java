package nivis;

import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A layout's text form. */
final class LayoutText {
  private static final String TWITTER = "time:41,datacenter:5,worker:5,seq:12,epoch:1288834974657";
  private static final Map<String, String> PRESETS =
      Map.ofEntries(
          Map.entry("default", "time:41,datacenter:5,worker:5,seq:12"),
          Map.entry("web", "time:37,node:10,seq:6,tick:10ms"),
          Map.entry("js-safe", "time:41,node:5,seq:7"),
          Map.entry("twitter", TWITTER),
          Map.entry("hutool", TWITTER),
          Map.entry("discord", "time:42,node:10,seq:12,epoch:1420070400000"),
          Map.entry("instagram", "time:41,node:13,seq:10,epoch:1314220021721"),
          Map.entry("mastodon", "time:48,seq:16,epoch:0"),
          Map.entry("sonyflake", "time:39,seq:8,node:16,tick:10ms,epoch:1409529600000"),
          Map.entry("baidu", "time:28,node:22,seq:13,tick:1s,epoch:1463673600000"),
          Map.entry("seata", "node:10,time:41,seq:12,epoch:1588435200000"),
          Map.entry("tsid", "time:42,node:10,seq:12,epoch:1577836800000"),
          Map.entry("yitter", "time:41,node:6,seq:6,epoch:1582136402000"),
          Map.entry("yitter-cs", "time:41,node:6,seq:6,epoch:1582165202020"),
          Map.entry("linkedin", "time:41,node:10,seq:12,epoch:0"),
          Map.entry("pgedge", "time:41,node:10,seq:12,epoch:1672531200000"));
  private static final Set<String> FIELDS = Set.of("time", "node", "datacenter", "worker", "seq");
  private static final Pattern TICK = Pattern.compile("([0-9]{1,10})(us|ms|s)");
  private static final Map<String, Long> UNITS =
      Map.of("us", 1L, "ms", Micros.MILLI, "s", Micros.SECOND);

  /**
   * An epoch below this number, other than 0, was probably given in seconds by mistake. As
   * milliseconds this number is in 1973, and as seconds it is past the year 5000.
   */
  private static final long LEAST_EPOCH_MILLIS = 100_000_000_000L;

  private LayoutText() {}

  static Layout parse(String text) {
    List<String> parts = List.of(text.split(",", -1));
    Map<String, String> items = new LinkedHashMap<>();
    if (parts.get(0).contains(":")) {
      items.putAll(items(parts));
    } else {
      items.putAll(items(List.of(preset(parts.get(0).strip()).split(","))));
      Map<String, String> changes = items(parts.subList(1, parts.size()));
      check(
          changes.keySet().stream().noneMatch(FIELDS::contains),
          "a preset's fields cannot be changed; write out all the fields instead");
      items.putAll(changes);
    }
    long tick = tick(items.getOrDefault("tick", "1ms"));
    long epoch = epoch(items.getOrDefault("epoch", "2026-01-01T00:00:00Z"));
    check(
        epoch <= Micros.END_OF_TIME - tick,
        "the epoch is past the year 9999; give it in Unix milliseconds");
    items.keySet().retainAll(FIELDS);
    return withFields(items, tick, epoch);
  }

  static String format(Layout layout) {
    StringBuilder text = new StringBuilder();
    for (Layout.Field field : layout.fields) {
      int bits = field.bits() + (layout.isSigned && text.isEmpty() ? 1 : 0);
      text.append(field.name()).append(':').append(bits).append(',');
    }
    if (layout.tick != Micros.MILLI) {
      String unit =
          layout.tick % Micros.SECOND == 0 ? "s" : layout.tick % Micros.MILLI == 0 ? "ms" : "us";
      text.append("tick:").append(layout.tick / UNITS.get(unit)).append(unit).append(',');
    }
    return text + "epoch:" + Micros.toInstant(layout.epoch);
  }

  private static String preset(String name) {
    String fields = PRESETS.get(name.toLowerCase(Locale.ROOT));
    check(
        fields != null,
        "no layout is named \""
            + name
            + "\"; use one of "
            + String.join(", ", new TreeSet<>(PRESETS.keySet()))
            + ", or fields such as time:41,node:10,seq:12");
    return fields;
  }

  private static Map<String, String> items(List<String> parts) {
    Map<String, String> items = new LinkedHashMap<>();
    for (String part : parts) {
      String[] pair = part.split(":", 2);
      check(pair.length == 2, "\"" + part + "\" in the layout is not of the form name:value");
      String name = pair[0].strip();
      check(
          FIELDS.contains(name) || name.equals("tick") || name.equals("epoch"),
          "\""
              + name
              + "\" is not a part of a layout; use time, node, datacenter, worker, seq, tick, epoch");
      check(items.put(name, pair[1].strip()) == null, name + " is given twice");
    }
    return items;
  }

  private static Layout withFields(Map<String, String> widths, long tick, long epoch) {
    check(
        widths.containsKey("time") && widths.containsKey("seq"),
        "the layout needs a time and a seq field");
    check(
        !widths.containsKey("node") || widths.size() == 3,
        "a layout has either node, or datacenter and worker; not both");
    int total = widths.entrySet().stream().mapToInt(LayoutText::width).sum();
    check(total <= 64, "the fields add up to " + total + " bits; an ID has 64");
    List<Layout.Field> fields = new ArrayList<>();
    int shift = total;
    for (Map.Entry<String, String> field : widths.entrySet()) {
      shift -= width(field);
      check(shift < 63, field.getKey() + " is only the sign bit, which is never set; widen it");
      fields.add(new Layout.Field(field.getKey(), shift, Math.min(width(field), 63 - shift)));
    }
    return new Layout(fields, total == 64, tick, epoch);
  }

  private static int width(Map.Entry<String, String> field) {
    int bits = field.getValue().matches("[0-9]{1,3}") ? Integer.parseInt(field.getValue()) : 0;
    check(
        1 <= bits && bits <= 63,
        "the width of " + field.getKey() + " is \"" + field.getValue() + "\"; give 1 to 63 bits");
    return bits;
  }

  private static long tick(String value) {
    Matcher parts = TICK.matcher(value);
    long tick = parts.matches() ? Long.parseLong(parts.group(1)) * UNITS.get(parts.group(2)) : 0;
    check(
        0 < tick && tick <= 3600 * Micros.SECOND,
        "the tick is \"" + value + "\"; give a whole number of us, ms or s, from 1us to 3600s");
    return tick;
  }

  private static long epoch(String value) {
    if (value.matches("[0-9]{1,18}")) {
      long millis = Long.parseLong(value);
      check(
          millis == 0 || millis >= LEAST_EPOCH_MILLIS,
          "epoch "
              + value
              + " looks like seconds; an epoch is in milliseconds: use epoch:"
              + value
              + "000");
      return Micros.multiply(millis, Micros.MILLI);
    }
    String advice =
        "the epoch is \""
            + value
            + "\"; give a time from 1970 on, in Unix milliseconds or in the form 2026-01-01T00:00:00Z";
    try {
      OffsetDateTime time = OffsetDateTime.parse(value);
      check(time.toEpochSecond() >= 0 && time.getNano() % 1_000 == 0, advice);
      return Micros.of(time.toInstant());
    } catch (DateTimeParseException e) {
      throw new IllegalArgumentException(advice, e);
    }
  }

  private static void check(boolean isValid, String message) {
    if (!isValid) {
      throw new IllegalArgumentException(message);
    }
  }
}
