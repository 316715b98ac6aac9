-- For the layout {layout} and node {node}. It needs PostgreSQL 13 or later.
-- Run it in one database only: another needs a node of its own.
-- This is one statement, so it installs everything or nothing. It can be run again.
DO $install$
DECLARE
  home pg_catalog.text := pg_catalog.current_schema();
  callers_path pg_catalog.text := pg_catalog.current_setting('search_path');
  -- The first line of both bodies, where no dump leaves it out. Later scripts read it.
  marker pg_catalog.text := '-- nivis SQL version 1, node {node}, layout {layout}';
  installed pg_catalog.record;
  decoders pg_catalog.text[];
  sequences pg_catalog.text[];
  salt bigint;
  is_new boolean;
  closing pg_catalog.text;
  safe_from pg_catalog.timestamptz := '{safe_from}';
BEGIN
PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
IF home IS NULL OR home ~ '^pg_' THEN
  RAISE 'nivis: put the schema to install into first on the search_path, which is now "%"', callers_path;
END IF;
home := quote_ident(home);
-- Two runs at once take turns. The first key of our locks is "nivs" in ASCII.
PERFORM pg_advisory_xact_lock(1852405363, 0);

FOR installed IN
  SELECT oid::regprocedure AS name, pronamespace = home::regnamespace AS is_here,
    part[1] AS version, part[2] AS node, part[3] AS layout
  FROM pg_proc, regexp_match(prosrc, 'nivis SQL version ([0-9]+)(?:, node ([0-9]+), layout ([!-~]+))?') AS part
  WHERE proname IN ('nivis_next_id', 'nivis_id_accept') ORDER BY proname DESC
LOOP
  IF NOT installed.is_here THEN
    IF installed.node = '{node}' THEN
      RAISE 'nivis: % already uses node {node}, and a second copy would repeat its IDs', installed.name
        USING HINT = 'Put that schema first on the search_path, or choose another node.';
    END IF;
  ELSIF installed.version IS DISTINCT FROM '1' THEN
    RAISE 'nivis: % was installed by a later version of nivis, or by something else', installed.name;
  ELSIF installed.layout IS DISTINCT FROM '{layout}' THEN
    RAISE 'nivis: % has the layout %, not {layout}', installed.name, installed.layout
      USING HINT = 'Give the installed layout to nivis layout. IDs of two layouts can be equal.';
  ELSIF installed.node <> '{node}' AND current_setting('nivis.new_node', true) IS DISTINCT FROM '{node}' THEN
    RAISE 'nivis: % has node %, not {node}', installed.name, installed.node
      USING HINT = 'To change the node, run SET nivis.new_node = {node} before this script.';
  END IF;
END LOOP;

-- The node's earlier holders made IDs up to safe_from. That is seconds away at most, unless a clock is wrong.
IF NOT EXISTS (SELECT FROM pg_proc WHERE proname = 'nivis_next_id' AND starts_with(prosrc, marker)) THEN
  IF safe_from > clock_timestamp() + interval '15 s' THEN
    RAISE 'nivis: node {node} has been used for IDs up to %, and the time here is %', safe_from, clock_timestamp()
      USING HINT = 'Run this again after that time, or choose another node.';
  END IF;
  PERFORM pg_sleep_until(safe_from);
END IF;

decoders := ARRAY(SELECT proname || regexp_replace(prosrc, '[[:space:]]', '', 'g') FROM pg_proc
  WHERE oid IN (to_regprocedure(home || '.nivis_time(bigint)'), to_regprocedure(home || '.nivis_node(bigint)')));
PERFORM set_config('search_path', home, true);

-- PostgreSQL lets no script remove a parameter's default. So DEFAULT NULL keeps a script that was
-- made without --node, and checks nothing, from giving these functions another layout.

{decoders}

PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
IF NOT decoders <@ ARRAY(SELECT proname || regexp_replace(prosrc, '[[:space:]]', '', 'g') FROM pg_proc
  WHERE pronamespace = home::regnamespace)
THEN
  RAISE 'nivis: nivis_time or nivis_node in the schema % is for another layout than {layout}', home
    USING HINT = 'Give their layout to nivis layout, or drop them if they are wrong.';
END IF;

-- An ID's tick and sequence, read as one number, is its "value": nextval(count) + lift.
-- Only nextval changes count, and lift only rises, so each value is above all earlier ones.
-- That also holds for a copy of each that is taken at any later moment, as pg_dump takes them.
-- The third sequence is the latest tick that needs no more waiting. Uniqueness does not rest on it.
sequences := ARRAY[home || '.nivis_id_count', home || '.nivis_id_lift', home || '.nivis_id_tick'];
IF to_regprocedure(home || '.nivis_id_accept(bigint, bigint, bigint)') IS NULL THEN
  FOR i IN 1..3 LOOP
    EXECUTE format('CREATE SEQUENCE %s MINVALUE {no_lift} START 0 CACHE 1', sequences[i]);
    EXECUTE format('COMMENT ON SEQUENCE %s IS %L', sequences[i],
      'Part of nivis_next_id(). Do not set, restart or alter it: IDs could repeat.');
  END LOOP;
END IF;

-- To raise lift, a call takes the advisory lock whose key is the old lift, and checks that lift is
-- still that. Nobody needs that key again, and nobody ever queues for it, so it may be held until
-- commit. The salt keeps the keys of two schemas apart.
salt := ('x' || left(encode(sha256(convert_to(home, 'UTF8')), 'hex'), 16))::bit(64)::bigint;

-- For a value outside the tick in which its call began. If it is behind, this sees that lift is
-- raised and says no. If it is ahead, this waits and says yes.
EXECUTE format('CREATE OR REPLACE FUNCTION %s.nivis_id_accept(value bigint, lift bigint, now bigint) RETURNS boolean
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS %L', home, marker || format($body$
DECLARE
  tick bigint := value >> {seq_bits};
  began bigint := {clock};
  -- Reading it here also takes its table lock, so that no lock is waited for under ours.
  allowed bigint := coalesce(pg_sequence_last_value(%3$L), 0);
  clock bigint;
  deadline bigint;
BEGIN
  IF began < 0 OR now < 0 THEN
    RAISE datetime_field_overflow USING MESSAGE = 'nivis: the clock is before the epoch of the layout, {starts_at}';
  ELSIF greatest(tick, now) >= {ticks}::bigint THEN
    RAISE datetime_field_overflow USING MESSAGE = 'nivis: the layout ends at {ends_at} and has no more IDs';
  ELSIF tick >= now AND tick <= greatest(began / {tick}, allowed) THEN
    RETURN true;
  END IF;
  -- This block always rolls back. That frees its lock at once, and does not undo setval.
  BEGIN
    IF tick < now THEN
      WHILE lift = {lift} LOOP
        IF {lock_lift} THEN
          {raise_lift}
          EXIT;
        END IF;
      END LOOP;
    ELSE
      PERFORM pg_advisory_xact_lock(1852405363, %3$L::regclass::oid::integer);
      allowed := coalesce(pg_sequence_last_value(%3$L), 0);
      IF tick > allowed THEN
        -- Wait for the tick to begin. After a clock rollback that is too long: then wait 4/3 of a
        -- tick for each new one, so that the clock catches up.
        began := {clock};
        deadline := least(tick * {tick}, began + least(tick - allowed, {most_ticks}) * {slow_tick});
        clock := began;
        WHILE clock >= began AND clock < deadline LOOP
          -- A clock rollback during pg_sleep adds its whole length, so short ticks do without it.
          IF {is_long_tick} THEN
            PERFORM pg_sleep((deadline - clock) / 1e6);
          END IF;
          clock := {clock};
        END LOOP;
        allowed := setval(%3$L, tick);
      END IF;
    END IF;
    RAISE SQLSTATE 'NV001';
  EXCEPTION WHEN SQLSTATE 'NV001' THEN
    RETURN tick >= now;
  END;
END
$body$, VARIADIC sequences || salt::text));

-- It runs with its owner's rights, so callers need none on the sequences. Setting a search_path
-- would slow every call, so each function and operator is named with its schema instead.
-- It has few statements, because PostgreSQL sets up each one anew in every transaction.
is_new := to_regprocedure(home || '.nivis_next_id()') IS NULL;
EXECUTE format('CREATE OR REPLACE FUNCTION %s.nivis_next_id() RETURNS bigint
LANGUAGE plpgsql VOLATILE SECURITY DEFINER AS %L', home, marker || format($body$
DECLARE
  now bigint := ({clock}) {/} {tick}::bigint;
  lift bigint;
  value bigint;
BEGIN
  LOOP
    lift := {lift};
    value := pg_catalog.nextval(%1$L) {+} lift;
    -- Only if lift is unchanged do we know what it was at the moment of nextval.
    EXIT WHEN lift {=} {lift}
      AND (value {>>} {seq_bits}) {=} now AND now {<} {ticks}::bigint;
    -- A transaction's first write keeps the lock, which is cheaper than rolling back. Later
    -- ones do not, or a long transaction would fill the lock table.
    IF (CASE WHEN (value {>>} {seq_bits}) {<} now AND 0::bigint {<} now AND now {<} {ticks}::bigint
      AND pg_catalog.pg_current_xact_id_if_assigned() IS NULL THEN {lock_lift} END)
    THEN
      {raise_lift}
    ELSIF lift {=} {lift} THEN
      EXIT WHEN %5$s.nivis_id_accept(value, lift, now);
    END IF;
  END LOOP;
  -- The log records of count and lift may be another session's, and not yet on disk. Our commit
  -- flushes them, and waits for a synchronous standby, only if we have written something too.
  RETURN (CASE WHEN pg_catalog.pg_current_xact_id_if_assigned() IS NULL
      THEN pg_catalog.setval(%3$L, value {>>} {seq_bits}) ELSE value {>>} {seq_bits} END
    {<<} {time_shift}) {|} {seq} {|} {node_bits}::bigint;
END
$body$, VARIADIC sequences || salt::text || home));

-- Default privileges may have opened all of this to other roles. They need no right but EXECUTE on
-- nivis_next_id, so only that, and SELECT for backups, stays if the owner has granted it since.
FOR closing IN
  SELECT DISTINCT format('REVOKE %s ON %s FROM %s CASCADE', privilege_type, name,
    CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
  FROM (
    SELECT 'SEQUENCE ' || oid::regclass AS name, relowner AS owner, relacl AS rights, false AS is_for_callers
    FROM pg_class WHERE oid = ANY (sequences::regclass[])
    UNION ALL
    SELECT 'FUNCTION ' || oid::regprocedure, proowner, coalesce(proacl, acldefault('f', proowner)), proname = 'nivis_next_id'
    FROM pg_proc WHERE pronamespace = home::regnamespace AND proname IN ('nivis_next_id', 'nivis_id_accept')
  ) AS ours, aclexplode(rights)
  WHERE grantee NOT IN (owner, (SELECT proowner FROM pg_proc WHERE oid = (home || '.nivis_next_id()')::regprocedure))
    AND (is_new OR NOT (is_for_callers OR privilege_type = 'SELECT'))
LOOP
  EXECUTE closing;
END LOOP;

PERFORM set_config('search_path', callers_path, true);
END
$install$;
