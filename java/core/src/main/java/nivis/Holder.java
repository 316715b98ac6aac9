package nivis;

import static nivis.Action.NoWrite.DONE;
import static nivis.Action.NoWrite.READ;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.LongPredicate;
import java.util.stream.Stream;
import nivis.Claim.Phase;
import nivis.NivisException.Kind;

/**
 * The lease protocol of docs/protocol.md, as a state machine with no clock, thread or I/O. It must
 * give the same actions as the crate's, which {@code TracesTest} checks.
 *
 * <p>Only an acknowledged write grants a ceiling. A record can be visible before it is durable, so
 * a write with an unknown result is made again, even when a read shows that it landed.
 */
final class Holder {
  /** What a new holder asks for beyond a time that is already ahead of the clock. */
  private static final long FIRST_HEADROOM = 50 * Micros.MILLI;

  private static final long NONE = Long.MIN_VALUE;

  /** Some writes count only after another read, since the store may have changed meanwhile. */
  private enum Check {
    NOT_NEEDED,
    NEEDED,
    UNDER_WAY
  }

  /** The claim that the generator uses while another is being made. */
  private record Move(Claim from, boolean isToTheMainLane) {}

  /** The claim that it has moved away from, and the time that its IDs did not reach. */
  private record Left(Claim claim, long usedUntil) {}

  private final Request request;
  private final GeneratorSide generator;
  private final long born;
  private final ClockCheck clocks;
  private final Lanes lanes = new Lanes();
  private Search search;
  private Claim claim;
  private Move moving;
  private Left left;
  private Check check = Check.NOT_NEEDED;
  private long grantedNode = NONE;

  /** The time that the generator has not reached. Without a lease it waits in tick 0. */
  private long granted;

  private long recordLostAt = NONE;
  private boolean hasTriedToMove;

  /** Whether a copy of this process may have the node too, until a new write shows otherwise. */
  private boolean mayBeACopy;

  /** The store's identity may depend on the layout's record. */
  private boolean hasJustWrittenTheLayout;

  Holder(Request request, long random, Now now, GeneratorSide generator) {
    this.request = request;
    this.generator = generator;
    born = now.steady();
    clocks = new ClockCheck(now);
    search = Search.atRandom(random, Lane.BOTH);
    granted = request.layout().startOf(1);
  }

  /** The keys that the next action depends on; null for all. */
  List<String> keys() {
    List<Long> others = claim == null ? search.nodesToRead(candidates()) : List.of();
    if (others == null) {
      return null;
    }
    Stream<Long> nodes = Stream.concat(claims().map(it -> it.node), others.stream());
    return Stream.concat(nodes.map(Records::keyOf), Stream.of(Records.LAYOUT, Records.CHANGE))
        .toList();
  }

  /** Whether a node is being claimed, held or given back. */
  boolean hasANode() {
    return claims().findAny().isPresent();
  }

  /** Whether it has a node that needs only renewals. */
  boolean isHolding() {
    return claim != null && claim.phase == Phase.HOLDING;
  }

  /**
   * The next action towards holding a node. The contents cover the keys, and were read after the
   * time.
   */
  Action keep(Contents contents, Now seen) {
    if (clocks.check(seen, contents.clock())) {
      leaveAsACopy();
      return READ;
    }
    Now now = clocks.trusted(seen);
    if (grantedNode == NONE) {
      clocks.admitNewcomer(now);
    }
    Action first = prepare(contents, now);
    if (first != null) {
      return first;
    }
    // Some servers take renewals and refuse claims. What the move has written runs out.
    if (isChangingLanes() && granted <= wanted(now, 80)) {
      stay();
    }
    if (claim == null) {
      choose(contents, now);
    }
    if (claim == null) {
      return READ;
    }
    return switch (claim.phase) {
      case CLAIMING -> goOnClaiming(contents, now);
      case GIVING_BACK -> giveBack(contents);
      case HOLDING -> hold(contents, now);
    };
  }

  /** The store has made the swap, and durably. The time is after its answer. */
  void acknowledged(Action.Swap swap, Now now) {
    hasJustWrittenTheLayout |= swap.key().equals(Records.LAYOUT);
    // While the node was not ours, another may have got it, and the store forgotten that.
    if (claim != null && claim.acknowledged(swap) && (!isHolding() || now.wall() >= granted)) {
      check = Check.NEEDED;
    }
  }

  /** Another writer was first, so the swap will never count. */
  void refused(Action.Swap swap) {
    if (claim == null) {
      return;
    }
    claim.refused(swap);
    if (!claim.hasWritten()) {
      search = Search.afterLostRace(claim.id, lanes.lane());
      claim = null;
    }
  }

  /** The next action that gives our nodes back, when no ID will reach {@code usedUntil}. */
  Action release(Contents contents, Now now, long usedUntil) {
    // A copy of this process may go on with them.
    if (clocks.check(now, contents.clock()) || mayBeACopy) {
      claim = null;
      moving = null;
    }
    Action.Swap swap = releaseLeft(contents);
    while (swap == null && hasANode()) {
      swap = releaseClaim(contents, usedUntil);
      if (swap == null) {
        stay();
      }
    }
    return swap == null ? DONE : swap;
  }

  /** How long until a fifth of the lease is used, or the clocks must be compared. */
  long timeToContact(Now now) {
    return Math.min(
        Micros.subtract(granted, wanted(clocks.trusted(now), 80)), clocks.timeToCheck(now));
  }

  /** What is wrong with the store or the clocks, or null. */
  NivisException warning(Now now) {
    if (recordLostAt != NONE && now.steady() - recordLostAt < request.term()) {
      return Kind.STORE_UNAVAILABLE.because(
          "the database had lost the record of this lease, and it has been written again. Look for a failover, a restore or a dropped table, and make any lost reservation again");
    }
    return clocks.warning(now, request.term());
  }

  /** What the namespace's own records need, before any node's; or null. */
  private Action prepare(Contents contents, Now now) {
    Layout ours = request.layout().geometry();
    String text = contents.texts().get(Records.LAYOUT);
    if (text == null) {
      return contents.set(Records.LAYOUT, "format=1 layout=" + ours);
    }
    Layout theirs = layoutIn(text);
    if (!theirs.equals(ours)) {
      throw Kind.LAYOUT_MISMATCH.because(
          "the namespace has the layout "
              + theirs
              + ", and not "
              + ours
              + "; use that layout, or another namespace");
    }
    if (hasJustWrittenTheLayout) {
      hasJustWrittenTheLayout = false;
      return READ;
    }
    return lanes.update(
        contents, Math.min(contents.clock(), now.wall()), clocks.leaseTime(now), request.term());
  }

  private static Layout layoutIn(String text) {
    try {
      return Layout.parse(Records.values(Records.LAYOUT, text, "layout")[0]).geometry();
    } catch (IllegalArgumentException e) {
      throw Records.damaged(Records.LAYOUT, text);
    }
  }

  /** Starts a claim on a free node, widens the search, or gives up a move. */
  private void choose(Contents contents, Now now) {
    Candidates candidates = candidates();
    List<Long> read = search.nodesToRead(candidates);
    boolean sawAll = read == null || candidates.all().skip(read.size()).findAny().isEmpty();
    Survey survey =
        new Survey(
            read == null ? candidates.all().iterator() : read.iterator(),
            contents,
            now,
            request.term());
    List<Long> free = search.ordered(survey.good, candidates);
    LongPredicate isInLane = lanes.lane().test(request);
    if (sawAll && !isChangingLanes()) {
      free.sort(Comparator.comparing(node -> !isInLane.test(node)));
      List<Long> lastResorts = new ArrayList<>(survey.lastResorts);
      lastResorts.sort(Comparator.comparingLong(node -> contents.record(node).ceiling()));
      free.addAll(lastResorts);
    } else {
      free.removeIf(node -> !isInLane.test(node));
    }
    long id = generator.random();
    if (!free.isEmpty()) {
      claim = new Claim(id, free.get(0), contents.record(free.get(0)), lanes.lane());
    } else if (!sawAll) {
      search = search.widened(id, lanes.lane(), survey);
      // A move to the main lane can wait for the next renewal, so it never reads all records.
      if (isChangingLanes() && search.stage() == Search.Stage.EVERYTHING) {
        stay();
      }
    } else if (moving != null) {
      stay();
    } else {
      throw survey.failure(request);
    }
  }

  private Action goOnClaiming(Contents contents, Now before) {
    long floor = claim.floor();
    Now now = new Now(before.wall(), before.steady(), Math.max(before.reached(), floor));
    Lane lane = lanes.lane();
    boolean isOutdated = claim.lane != lane && !lane.test(request).test(claim.node);
    if ((isOutdated && lane == Lane.SPARE) || claim.isOvertaken(contents)) {
      claim.phase = Phase.GIVING_BACK;
      search = Search.afterLostRace(claim.id, lane);
      return giveBack(contents);
    }
    if (!claim.isConfirmed(contents, NONE)) {
      long aboveThePast = Micros.add(Math.max(floor, granted), request.layout().tick);
      return claim.write(
          contents, Math.max(wanted(now, 100), aboveThePast), generator.random(), request.holder());
    }
    boolean needsARead = check == Check.NEEDED;
    check = Check.NOT_NEEDED;
    if (needsARead) {
      return READ;
    }
    claim.phase = Phase.HOLDING;
    search = nextSearch(claim.id);
    noteTheGrant();
    clocks.noteStart(floor, now, request.term());
    long usedUntil = generator.claimed(claim.node, floor, granted);
    if (isChangingLanes()) {
      left = new Left(moving.from, usedUntil);
    }
    moving = null;
    hasTriedToMove = true;
    return hold(contents, now);
  }

  private Action hold(Contents contents, Now now) {
    if (claim.isNewlyForgotten(contents)) {
      recordLostAt = now.steady();
      generator.recordLost();
      lanes.noteALoss();
      return READ;
    }
    // Whoever took the node after our lease may be among the forgotten.
    long change = lanes.recentChange();
    boolean ranOutBeforeAChange = change != claim.lastChange && granted <= change;
    if (ranOutBeforeAChange || claim.isLost(contents, granted)) {
      return lose(contents);
    }
    // Due a little before it is planned, so that a planned contact always renews.
    long due = wanted(now, 85);
    if (check == Check.UNDER_WAY) {
      // Or a slow store would be written to again and again, and nothing be granted.
      due = NONE;
    } else if (mayBeACopy) {
      due = Math.max(due, granted + 1);
    }
    if (!claim.isConfirmed(contents, due)) {
      return claim.write(
          contents, Math.max(wanted(now, 100), due), generator.random(), request.holder());
    }
    if (check == Check.NEEDED) {
      check = Check.UNDER_WAY;
      return READ;
    }
    noteTheGrant();
    clocks.grant(granted, generator);
    return tidy(contents);
  }

  private void noteTheGrant() {
    claim.lastChange = lanes.recentChange();
    check = Check.NOT_NEEDED;
    mayBeACopy = false;
    grantedNode = claim.node;
    granted = claim.ceiling();
  }

  /** The generator may use the node up to what was granted, so the record must say that first. */
  private Action lose(Contents contents) {
    Action.Swap swap = claim.restoreCeiling(contents, granted);
    if (swap != null) {
      return swap;
    }
    generator.lost(claim.node);
    claim = null;
    check = Check.NOT_NEEDED;
    search = search.inLane(lanes.lane());
    return READ;
  }

  /** What can wait until the lease is safe. */
  private Action tidy(Contents contents) {
    Action.Swap swap = releaseLeft(contents);
    if (swap != null) {
      return swap;
    }
    boolean isMisplaced = lanes.lane() == Lane.MAIN && !Lane.MAIN.test(request).test(claim.node);
    if (hasTriedToMove || !isMisplaced) {
      hasTriedToMove = false;
      return DONE;
    }
    search = nextSearch(generator.random());
    moving = new Move(claim, true);
    claim = null;
    return READ;
  }

  /** This process may be a restored snapshot, so it looks for another node. */
  private void leaveAsACopy() {
    mayBeACopy = true;
    check = Check.NOT_NEEDED;
    search = nextSearch(generator.random());
    Claim held = isHolding() ? claim : movingFrom();
    moving = held == null ? null : new Move(held, false);
    claim = null;
  }

  /** Gives up a move, and goes on with the old node. */
  private void stay() {
    claim = movingFrom();
    moving = null;
    hasTriedToMove = true;
    check = Check.NOT_NEEDED;
  }

  private Action giveBack(Contents contents) {
    check = Check.NOT_NEEDED;
    Action.Swap swap = releaseClaim(contents, NONE);
    return swap == null ? READ : swap;
  }

  /** The next write that gives the present claim back. When there is none, the claim is gone. */
  private Action.Swap releaseClaim(Contents contents, long usedUntil) {
    Action.Swap swap = claim == null ? null : claim.release(contents, usedUntil);
    if (swap == null && isHolding()) {
      swap = claim.restoreCeiling(contents, Math.min(Math.max(claim.floor(), usedUntil), granted));
    }
    if (swap == null) {
      claim = null;
    }
    return swap;
  }

  private Action.Swap releaseLeft(Contents contents) {
    Action.Swap swap = left == null ? null : left.claim.release(contents, left.usedUntil);
    if (swap == null) {
      left = null;
    }
    return swap;
  }

  /**
   * The ceiling that leaves this much of a full lease. A holder that is ahead of the clock earns
   * its headroom by staying up, so that a crash loop does not push timestamps further and further.
   */
  private long wanted(Now now, int percent) {
    long headroom = Math.min(request.term(), FIRST_HEADROOM + (now.steady() - born) / 4);
    return Math.max(
        clocks.leaseTime(now) + request.term() * percent / 100,
        Micros.add(now.reached(), headroom * percent / 100));
  }

  /** Where the node is the top field, few may be left above it, so the next one is taken. */
  private Search nextSearch(long random) {
    return request.layout().isRanked()
        ? Search.inOrder(lanes.lane())
        : Search.atRandom(random, lanes.lane());
  }

  private Candidates candidates() {
    long leastRank = grantedNode == NONE ? 0 : request.layout().rankOf(grantedNode);
    return new Candidates(request, leastRank, moving == null ? -1 : moving.from.node);
  }

  private boolean isChangingLanes() {
    return moving != null && moving.isToTheMainLane;
  }

  private Claim movingFrom() {
    return moving == null ? null : moving.from;
  }

  private Stream<Claim> claims() {
    return Stream.of(claim, movingFrom(), left == null ? null : left.claim)
        .filter(Objects::nonNull);
  }
}
