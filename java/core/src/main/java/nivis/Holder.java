package nivis;

import static nivis.Action.NoWrite.DONE;
import static nivis.Action.NoWrite.READ;

import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import nivis.Chooser.Reason;
import nivis.Claim.Phase;
import nivis.NivisException.Kind;

/**
 * The lease protocol of docs/protocol.md, as a state machine with no clock, thread or I/O. This
 * class must give the same actions as the Rust crate's holder, which {@code TracesTest} checks.
 *
 * <p>Only an acknowledged write grants a ceiling. A record can be visible before it is durable. So
 * a write with an unknown result is made again, even when a read shows that the write has reached
 * the store.
 */
final class Holder {
  /**
   * How often a holder reads its record, at times when a new process could be given the holder's
   * node if the store lost that record.
   */
  static final long CHECK_EVERY = Micros.SECOND;

  /**
   * However short its term is, a holder leaves a spare node this long before the node's next turn.
   */
  private static final long LEAST_TIME_TO_MOVE = 60 * Micros.SECOND;

  /**
   * If a new holder's IDs are already ahead of the clock, the holder asks for only this much more
   * time. A crash wastes this time, so it is short.
   */
  private static final long FIRST_HEADROOM = 50 * Micros.MILLI;

  private static final long NONE = Long.MIN_VALUE;

  /** Some writes count only after another read, since the store may have changed meanwhile. */
  private enum Check {
    NOT_NEEDED,
    NEEDED,
    UNDER_WAY
  }

  /**
   * A move to another node. The generator uses the claim {@code from} while the new claim is being
   * made.
   */
  private record Move(Claim from, Reason reason) {}

  /**
   * The claim that the generator has moved away from, and a time that the IDs of that claim did not
   * reach.
   */
  private record Left(Claim claim, long usedUntil) {}

  private final Request request;
  private final GeneratorSide generator;
  private final long born;
  private final ClockCheck clocks;
  private final Lanes lanes;
  private final Changes changes = new Changes();
  private final Reservations reservations = new Reservations();
  private Chooser chooser;
  private Claim claim;
  private Move moving;
  private Left left;
  private Check check = Check.NOT_NEEDED;
  private long grantedNode = NONE;

  /** The ceiling that the generator was given. Without a lease, the generator waits in tick 0. */
  private long granted;

  private long recordLostAt = NONE;
  private boolean hasTriedToMove;
  private boolean checksOften;

  /**
   * Whether the store has been very slow since the latest grant, or since the holder gave a
   * placeholder back.
   */
  private boolean hasMetAnOverloadedStore;

  /** Whether the latest read asked for all records. */
  private boolean hasReadEverything;

  /**
   * Whether a copy of this process may have the node too. A new acknowledged write shows that no
   * copy has the node.
   */
  private boolean mayBeACopy;

  /**
   * Whether the layout's record was written after the latest read. The store's identity may depend
   * on that record, so another read is needed.
   */
  private boolean hasJustWrittenTheLayout;

  Holder(Request request, long random, Now now, GeneratorSide generator) {
    this.request = request;
    this.generator = generator;
    born = now.steady();
    clocks = new ClockCheck(now);
    lanes = new Lanes(request);
    // The first read covers the main lane and the spare nodes that have their turn. So the read
    // serves a claim whether or not the store has changed.
    chooser = new Chooser(request, Search.atRandom(random, new Search.Aim(true, now.wall())));
    granted = request.layout().startOf(1);
  }

  /** The keys that the next action depends on; null for all. */
  List<String> beginARead() {
    List<String> keys = keys();
    hasReadEverything = keys == null;
    return keys;
  }

  /**
   * The keys that the next read would ask for; null for all. Unlike {@link #beginARead}, this
   * method changes nothing.
   */
  List<String> keys() {
    List<Long> others = claim == null ? chooser.nodesToRead(candidates()) : List.of();
    if (others == null || reservations.isOutOfDate() || hasAPlaceholder()) {
      return null;
    }
    Stream<Long> nodes = Stream.concat(claims().map(it -> it.node), others.stream());
    return Stream.concat(
            nodes.map(Records::keyOf), Stream.of(Records.LAYOUT, Records.CHANGE, Records.RESERVED))
        .toList();
  }

  /** The longest time between two reads of the holder's records, even if the store fails. */
  long checkEvery() {
    return checksOften ? CHECK_EVERY : Long.MAX_VALUE;
  }

  /** Whether a node is being claimed, held or given back. */
  boolean hasANode() {
    return claims().findAny().isPresent();
  }

  /** Whether the holder has a node that needs only renewals. */
  boolean isHolding() {
    return claim != null && claim.phase == Phase.HOLDING;
  }

  /**
   * The next action towards holding a node. {@code contents} must cover the keys from {@link
   * #beginARead}, and must have been read after the clock reading {@code seen}.
   */
  Action keep(Contents contents, Now seen) {
    if (clocks.check(seen, contents.clock())) {
      leaveAsACopy(contents, clocks.trusted(seen));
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
    // Some servers accept renewals and refuse claims, so a move is given up when a renewal is due.
    // Any lease that the move has written is left to run out.
    if (isChangingLanes() && timeToRenewal(now) <= 0) {
      stay();
    }
    long wait = claim == null ? choose(contents, now) : 0;
    if (claim == null) {
      return wait == 0 ? READ : new Action.Wait(wait);
    }
    return switch (claim.phase) {
      case CLAIMING -> goOnClaiming(contents, now);
      case GIVING_BACK -> giveBack(contents);
      case HOLDING -> hold(contents, now);
    };
  }

  /**
   * Notes that the store has made the swap durably. {@code now} must be read after the store's
   * answer.
   */
  void acknowledged(Action.Swap swap, Now now) {
    hasJustWrittenTheLayout |= swap.key().equals(Records.LAYOUT);
    // While this holder had no lease on the node, another holder may have claimed the node, and the
    // store may have forgotten that claim. Another read must check for a change of the store.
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
      chooser.noteALostRace(claim.id);
      claim = null;
    }
  }

  /**
   * The next action that gives the holder's nodes back. The caller promises that no ID will be made
   * at or past {@code usedUntil}.
   */
  Action release(Contents contents, Now now, long usedUntil) {
    // A copy of this process may still use the nodes, so they are left to run out.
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

  /**
   * How long until the store is needed: to renew when a fifth of the lease is used, to look for
   * another node or at reservations, or to compare the clocks.
   */
  long timeToContact(Now now) {
    Now trusted = clocks.trusted(now);
    boolean isAtItsLimit = limit().nextTurn() == granted && granted <= wanted(trusted, 80);
    long look =
        isAtItsLimit || reservations.isOutOfDate()
            ? clocks.checkedAt() + Chooser.LOOK_EVERY - now.steady()
            : Long.MAX_VALUE;
    return Math.min(Math.min(timeToRenewal(trusted), look), clocks.timeToCheck(now));
  }

  private long timeToRenewal(Now now) {
    return limit().nextTurn() <= granted
        ? Long.MAX_VALUE
        : Micros.subtract(granted, wanted(limit(), now, 80));
  }

  /** The limit of the lease that the generator uses. */
  private Limit limit() {
    return claims()
        .filter(it -> it.phase == Phase.HOLDING)
        .map(it -> it.limit)
        .findFirst()
        .orElse(Limit.NONE);
  }

  /** What is wrong with the store or the clocks, or null. */
  NivisException warning(Now now) {
    if (recordLostAt != NONE && now.steady() - recordLostAt < request.term()) {
      return Kind.STORE_UNAVAILABLE.because(
          "the database had lost the record of this lease, and it has been written again. Look for a failover, a restore or a dropped table");
    }
    return clocks.warning(now, request.term());
  }

  /**
   * Checks the records {@code layout} and {@code change}, which must be right before any node's
   * record is written. Returns the action that they need, or null.
   */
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
    return changes.update(contents, now, clocks.leaseTime(now), request.term());
  }

  private static Layout layoutIn(String text) {
    try {
      return Layout.parse(Records.values(Records.LAYOUT, text, "layout")[0]).geometry();
    } catch (IllegalArgumentException e) {
      throw Records.damaged(Records.LAYOUT, text);
    }
  }

  /**
   * Starts a claim on a free node, or gives up a move, or does neither. Returns how long to wait
   * before the next read, or zero if no wait is needed.
   */
  private long choose(Contents contents, Now now) {
    Candidates candidates = candidates();
    Ranking ranking = ranking(candidates, contents, now);
    Reason reason = moving == null ? Reason.HAS_NONE : moving.reason;
    long id = generator.random();
    Chooser.Choice choice;
    try {
      choice = chooser.choose(candidates, ranking, contents, now, reason, id);
    } catch (NivisException e) {
      if (moving == null) {
        throw e;
      }
      choice = new Chooser.Stay();
    }
    if (choice instanceof Chooser.Take take) {
      long node = take.node();
      claim = new Claim(id, node, contents.record(node), ranking.limitOf(node), changes.latest());
      claim.placeholderCrowd = ranking.needsAPlaceholder(node) ? 0 : -1;
    } else if (choice instanceof Chooser.Later later) {
      if (later.time() == 0 || !isChangingLanes()) {
        return later.time();
      }
      // The present lease must be renewed meanwhile, so the move waits for the next contact.
      stay();
    } else {
      stay();
      // No other node was found. If the lease is about to reach its limit, the lease goes on
      // without a limit.
      claim.limit = reason == Reason.LIMIT_IS_NEAR ? Limit.NONE : claim.limit;
    }
    return 0;
  }

  private Action goOnClaiming(Contents contents, Now before) {
    long floor = claim.floor();
    Now now = before.reaching(floor);
    if (claim.lastChange != changes.latest() || claim.isOvertaken(contents)) {
      claim.phase = Phase.GIVING_BACK;
      chooser.noteALostRace(claim.id);
      return giveBack(contents);
    }
    if (!claim.isConfirmed(contents, NONE)) {
      return claim.write(
          contents, firstCeiling(now, floor, claim.limit), generator.random(), request.holder());
    }
    boolean needsARead = check == Check.NEEDED;
    check = Check.NOT_NEEDED;
    if (needsARead) {
      return READ;
    }
    Action afterACount = hasAPlaceholder() ? countTheCrowd(contents, now) : null;
    if (afterACount != null) {
      return afterACount;
    }
    claim.phase = Phase.HOLDING;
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

  private boolean hasAPlaceholder() {
    return claim != null && claim.phase == Phase.CLAIMING && claim.placeholderCrowd >= 0;
  }

  /** What to do with a confirmed placeholder; null if the generator may use its node. */
  private Action countTheCrowd(Contents contents, Now now) {
    long crowd = Crowd.size(candidates(), contents);
    if (Crowd.isTooLargeForTheSafeNodes(crowd, request)) {
      return null;
    }
    if (crowd >= claim.placeholderCrowd + Crowd.LEAST_GROWTH) {
      claim.placeholderCrowd = crowd;
      return new Action.Wait(Crowd.COUNT_EVERY);
    }
    hasMetAnOverloadedStore = false;
    claim.phase = Phase.GIVING_BACK;
    startASearch(claim.id, contents, now);
    return giveBack(contents);
  }

  private Action hold(Contents contents, Now now) {
    if (claim.isNewlyForgotten(contents)) {
      recordLostAt = now.steady();
      generator.recordLost();
      changes.noteALoss(claim.lastChange);
      return READ;
    }
    // If the lease ran out before a change, another holder may have taken the node, and the store
    // may have forgotten that holder.
    long change = changes.latest();
    boolean ranOutBeforeAChange =
        change != claim.lastChange && changes.isRecent() && granted <= change;
    boolean isTaken = claim.isLost(contents, granted);
    if (ranOutBeforeAChange || isTaken) {
      return lose(contents, now, isTaken);
    }
    // A renewal is due a little before the contact that is planned for it, so that a planned
    // contact always renews.
    long due = wanted(claim.limit, now, 85);
    if (check == Check.UNDER_WAY) {
      // The latest write is being checked. If another write were due now, a slow store would be
      // written to again and again, and nothing would be granted.
      due = NONE;
    } else if (mayBeACopy) {
      due = Math.max(due, granted + 1);
    }
    if (!claim.isConfirmed(contents, due)) {
      long ceiling = Math.max(wanted(claim.limit, now, 100), due);
      return claim.write(contents, ceiling, generator.random(), request.holder());
    }
    if (check == Check.NEEDED) {
      check = Check.UNDER_WAY;
      return READ;
    }
    noteTheGrant();
    hasMetAnOverloadedStore = false;
    // If the store loses the record, a new process that could get this node first waits a few
    // seconds. A holder that checks often can write its record again in that time.
    checksOften =
        claim.limit.isATurn()
            ? contents.clock() < claim.limit.nextTurn() - Lanes.ROUND + Lanes.TURN
            : !lanes.isLarge() && lanes.laneOf(claim.node) == Lane.SPARE && changes.isRecent();
    clocks.grant(granted, generator);
    return tidy(contents, now);
  }

  private void noteTheGrant() {
    claim.lastChange = changes.latest();
    check = Check.NOT_NEEDED;
    mayBeACopy = false;
    grantedNode = claim.node;
    granted = claim.ceiling();
  }

  /**
   * Gives up a node that the holder has lost. The generator may still use the node up to the
   * granted ceiling, so the ceiling in the node's record is first raised that far.
   */
  private Action lose(Contents contents, Now now, boolean isTaken) {
    Action.Swap swap = claim.restoreCeiling(contents, granted);
    if (swap != null) {
      return swap;
    }
    startASearch(claim.id, contents, now);
    // If the store loses the record again, nobody will write this lease back. And the node's new
    // holder may not know of this lease. So the generator must stop using the node at once.
    if (isTaken && changes.isRecent()) {
      generator.revoked();
    }
    generator.lost(claim.node, isTaken);
    claim = null;
    check = Check.NOT_NEEDED;
    return READ;
  }

  /**
   * Does the work that can wait until the lease is renewed: giving an old node back, restoring
   * reservations, and starting a move.
   */
  private Action tidy(Contents contents, Now now) {
    Action.Swap swap = releaseLeft(contents);
    if (swap == null && reservations.isOutOfDate() && hasReadEverything) {
      swap = reservations.restore(contents, changes.latest());
    } else if (swap == null) {
      reservations.compare(contents, changes.latest());
    }
    if (swap != null) {
      return swap;
    }
    Reason reason = hasTriedToMove ? null : reasonToMove(now);
    hasTriedToMove = false;
    if (reason == null) {
      return DONE;
    }
    startASearch(generator.random(), contents, now);
    moving = new Move(claim, reason);
    claim = null;
    return READ;
  }

  /** Why the holder should move to another node; null if the holder should stay. */
  private Reason reasonToMove(Now now) {
    long soon = Math.max(wanted(now, 80), clocks.leaseTime(now) + LEAST_TIME_TO_MOVE);
    boolean fitsAShortLease =
        Math.max(now.wall(), now.reached())
            <= clocks.storeTime(now) + Ranking.FURTHEST_FOR_A_SHORT_LEASE;
    if (claim.limit.isShort()
        ? !changes.isRecent() || !fitsAShortLease
        : claim.limit.isATurn() && claim.limit.nextTurn() <= soon) {
      return Reason.LIMIT_IS_NEAR;
    }
    boolean isMisplaced = !changes.isRecent() && lanes.laneOf(claim.node) != Lane.MAIN;
    return isMisplaced ? Reason.MAIN_LANE_IS_OPEN : null;
  }

  /** This process may be a restored snapshot, so the holder looks for another node. */
  private void leaveAsACopy(Contents contents, Now now) {
    mayBeACopy = true;
    check = Check.NOT_NEEDED;
    startASearch(generator.random(), contents, now);
    Claim held = isHolding() ? claim : movingFrom();
    moving = held == null ? null : new Move(held, Reason.RESTORED);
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

  /**
   * The next write that gives the present claim back. If no write is needed, drops the claim and
   * returns null.
   */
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
   * The ceiling that leaves {@code percent} of a full lease.
   *
   * <p>If the holder's IDs are ahead of the clock, the lease reaches only a little beyond those IDs
   * at first, and further the longer the holder has run. So a process that keeps crashing does not
   * push timestamps a term further ahead with each start.
   */
  private long wanted(Now now, int percent) {
    long headroom = Math.min(request.term(), FIRST_HEADROOM + (now.steady() - born) / 4);
    return Math.max(
        clocks.leaseTime(now) + request.term() * percent / 100,
        Micros.add(now.reached(), headroom * percent / 100));
  }

  /**
   * The wanted ceiling, but never beyond the limit of the lease. Very many processes may have short
   * leases at once, so short leases are renewed half as often as their term would suggest: each
   * percent below 100 counts twice.
   */
  private long wanted(Limit limit, Now now, int percent) {
    long endOfAShortLease = clocks.storeTime(now) + Lanes.SHORT_TERM * (2 * percent - 100) / 100;
    return Math.min(wanted(now, percent), limit.isShort() ? endOfAShortLease : limit.nextTurn());
  }

  /**
   * The ceiling of a new lease. Only a short lease may end before the generator's present lease.
   */
  private long firstCeiling(Now now, long floor, Limit limit) {
    long past = limit.isShort() ? floor : Math.max(floor, granted);
    return Math.max(
        wanted(limit, now.reaching(floor), 100), Micros.add(past, request.layout().tick));
  }

  /**
   * Starts to look for another node. If the node is the layout's top field, few nodes may be left
   * above the present node. The search then goes up in order, and not at random.
   */
  private void startASearch(long random, Contents contents, Now now) {
    Search.Aim aim = ranking(candidates(), contents, now).aim;
    Search search =
        request.layout().isRanked() ? Search.inOrder(aim) : Search.atRandom(random, aim);
    chooser = new Chooser(request, search);
  }

  /** Notes that the store has been so slow that it may be overloaded. */
  void noteAnOverloadedStore() {
    hasMetAnOverloadedStore = true;
  }

  private Ranking ranking(Candidates candidates, Contents contents, Now now) {
    return new Ranking(
        candidates,
        changes,
        contents,
        now,
        isChangingLanes() ? Micros.add(granted, request.layout().tick) : NONE,
        hasMetAnOverloadedStore,
        grantedNode == NONE,
        floor -> firstCeiling(now, floor, Limit.NONE));
  }

  private Candidates candidates() {
    long leastRank = grantedNode == NONE ? 0 : request.layout().rankOf(grantedNode);
    return new Candidates(request, lanes, leastRank, moving == null ? -1 : moving.from.node);
  }

  private boolean isChangingLanes() {
    return moving != null && moving.reason.isAChangeOfLanes();
  }

  private Claim movingFrom() {
    return moving == null ? null : moving.from;
  }

  private Stream<Claim> claims() {
    return Stream.of(claim, movingFrom(), left == null ? null : left.claim)
        .filter(Objects::nonNull);
  }
}
