package nivis;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/**
 * Which bits of an ID mean what, the length of a tick, and the epoch.
 *
 * <pre>{@code
 * Layout.Parts parts = Layout.TWITTER.decode(1541815603606036480L);
 * assert parts.node() == 378;
 * }</pre>
 */
public final class Layout {
  /** The layout of Twitter, Hutool, MyBatis-Plus and Leaf. It ends in 2080. */
  public static final Layout TWITTER = parse("twitter");

  /**
   * The Rust crate's default layout: the fields of {@link #TWITTER}, with times from 2026 until
   * 2095. Its IDs sort below the IDs that Hutool makes at the same time.
   */
  public static final Layout DEFAULT = parse("default");

  /**
   * A layout with IDs of 53 bits, which are exact in JavaScript. The layout has 1,024 nodes, and
   * ends in 2069.
   */
  public static final Layout WEB = parse("web");

  /**
   * What an ID says; see {@link Layout} for an example.
   *
   * @param time the start of the ID's tick
   * @param node the datacenter and the worker, read as one number
   * @param sequence the sequence number; the first number in a tick need not be 0
   */
  public record Parts(Instant time, long node, long sequence) {}

  /**
   * IDs for SQL's {@code BETWEEN}; see {@link Layout#range} for an example.
   *
   * @param first the first ID
   * @param last the last ID; below the first if the range is empty
   */
  public record Range(long first, long last) {}

  /** A run of bits below the sign bit. */
  record Field(String name, int shift, int bits) {
    static final Field ABSENT = new Field("", 0, 0);

    long max() {
      return (1L << bits) - 1;
    }

    int top() {
      return shift + bits;
    }

    long read(long id) {
      return id >> shift & max();
    }
  }

  /** The fields, from the highest bit down. */
  final List<Field> fields;

  /** Whether the top field was declared with the sign bit. */
  final boolean isSigned;

  final long tick;
  final long epoch;
  final long lastTick;
  final Field time;
  final Field sequence;
  private final Field datacenter;

  /** The worker field; or the whole node field, if the layout does not split the node. */
  private final Field worker;

  Layout(List<Field> fields, boolean isSigned, long tick, long epoch) {
    this.fields = List.copyOf(fields);
    this.isSigned = isSigned;
    this.tick = tick;
    this.epoch = epoch;
    time = field("time");
    sequence = field("seq");
    datacenter = field("datacenter");
    worker = field("node").bits > 0 ? field("node") : field("worker");
    lastTick = Math.min(time.max(), tickAt(Micros.END_OF_TIME) - 1);
  }

  /**
   * Reads a preset's name or a list of fields, as the Rust crate does.
   *
   * <pre>{@code
   * Layout.parse("twitter,epoch:1543766400000");
   * Layout.parse("time:39,seq:8,node:16,tick:10ms");
   * }</pre>
   *
   * @throws IllegalArgumentException if the text is not a layout
   */
  public static Layout parse(String text) {
    return LayoutText.parse(text);
  }

  /**
   * Takes an ID apart; see {@link Layout} for an example.
   *
   * @throws IllegalArgumentException if the ID does not fit the layout
   */
  public Parts decode(long id) {
    if (id >>> fields.get(0).top() != 0 || time.read(id) > lastTick) {
      throw new IllegalArgumentException(
          id
              + " does not fit the layout "
              + this
              + "; it may have been made with a different layout");
    }
    return new Parts(Micros.toInstant(startOf(time.read(id))), nodeOf(id), sequence.read(id));
  }

  /**
   * The IDs whose time is {@code from} or later, and before {@code until}.
   *
   * <pre>{@code
   * Layout.Range hour = Layout.TWITTER.range(now.minusSeconds(3600), now);
   * jdbc.queryForList("SELECT * FROM orders WHERE id BETWEEN ? AND ?", hour.first(), hour.last());
   * }</pre>
   *
   * @throws IllegalArgumentException if the times are in the wrong order, or time is not the top
   *     field
   */
  public Range range(Instant from, Instant until) {
    if (fields.get(0) != time) {
      throw new IllegalArgumentException(
          "IDs of this layout do not sort by time, since its top field is "
              + fields.get(0).name
              + "; filter on a time column instead");
    }
    if (from.isAfter(until)) {
      throw new IllegalArgumentException("the range ends before it starts; swap the two times");
    }
    long first = Math.min(tickFrom(Micros.of(from)), lastTick + 1);
    long end = Math.min(tickFrom(Micros.of(until)), lastTick + 1);
    return first < end ? new Range(first << time.shift, (end << time.shift) - 1) : new Range(1, 0);
  }

  /**
   * The layout as text that {@link #parse} can read: the fields, the tick unless it is 1 ms, and
   * the epoch.
   */
  @Override
  public String toString() {
    return LayoutText.format(this);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Layout && toString().equals(other.toString());
  }

  @Override
  public int hashCode() {
    return toString().hashCode();
  }

  /**
   * The layout in a standard form, which leaves out the sign bit and joins a datacenter with the
   * worker directly below it. Two layouts with equal geometries make the same IDs.
   */
  Layout geometry() {
    List<Field> plain = new ArrayList<>(fields);
    if (datacenter.bits == 0 || worker.bits == 0 || datacenter.shift == worker.top()) {
      Field lowest = worker.bits > 0 ? worker : datacenter;
      Field node = new Field("node", lowest.shift, datacenter.bits + worker.bits);
      plain.replaceAll(field -> field == lowest ? node : field);
      plain.removeIf(field -> field == datacenter);
    }
    return new Layout(plain, false, tick, epoch);
  }

  /** The tick that holds a time; tick 0 for a time before the epoch. */
  long tickAt(long micros) {
    return Math.max(0, Micros.subtract(micros, epoch)) / tick;
  }

  /** The first tick that starts at or after a time. */
  long tickFrom(long micros) {
    return tickAt(Micros.add(micros, tick - 1));
  }

  long startOf(long ticks) {
    return Micros.add(epoch, Micros.multiply(tick, ticks));
  }

  long maxNode() {
    return datacenter.max() << worker.bits | worker.max();
  }

  /** A node's bits, at their place in an ID. */
  long placeNode(long node) {
    return node >> worker.bits << datacenter.shift | (node & worker.max()) << worker.shift;
  }

  long nodeOf(long id) {
    return datacenter.read(id) << worker.bits | worker.read(id);
  }

  /**
   * The <em>rank</em> of a node: those of its bits that lie above the time field. A generator's IDs
   * increase only if the rank of its node never falls.
   */
  long rankOf(long node) {
    return placeNode(node) >> time.top();
  }

  /**
   * Whether all bits of the node lie below the time field and above the sequence. A larger node
   * then gives larger IDs within one tick, but never larger IDs than a later tick.
   */
  boolean hasNodeBetweenTimeAndSequence() {
    long bits = placeNode(maxNode());
    return bits >>> time.shift == 0 && Long.numberOfTrailingZeros(bits) >= sequence.top();
  }

  boolean isRanked() {
    return rankOf(maxNode()) > 0;
  }

  private Field field(String name) {
    return fields.stream().filter(it -> it.name.equals(name)).findAny().orElse(Field.ABSENT);
  }
}
