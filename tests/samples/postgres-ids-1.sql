-- For the layout time:41,datacenter:5,worker:5,seq:12,epoch:2026-01-01T00:00:00Z and node 7. It needs PostgreSQL 13 or later.
-- No other database and no generator may use this node: see `nivis reserve`.
-- This is one statement, so it installs everything or nothing. It can be run again.
DO $install$
DECLARE
  home pg_catalog.text := pg_catalog.current_schema();
  callers_path pg_catalog.text := pg_catalog.current_setting('search_path');
  -- The first line of both bodies, where no dump leaves it out. Later scripts read it.
  marker pg_catalog.text := '-- nivis SQL version 1, node 7, layout time:41,datacenter:5,worker:5,seq:12,epoch:2026-01-01T00:00:00Z';
  installed pg_catalog.record;
  decoders pg_catalog.text[];
  sequences pg_catalog.text[];
  salt bigint;
  is_new boolean;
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
    IF installed.node = '7' THEN
      RAISE 'nivis: % already uses node 7, and a second copy would repeat its IDs', installed.name
        USING HINT = 'Put that schema first on the search_path, or choose another node.';
    END IF;
  ELSIF installed.version IS DISTINCT FROM '1' THEN
    RAISE 'nivis: % was installed by a later version of nivis, or by something else', installed.name;
  ELSIF installed.layout IS DISTINCT FROM 'time:41,datacenter:5,worker:5,seq:12,epoch:2026-01-01T00:00:00Z' THEN
    RAISE 'nivis: % has the layout %, not time:41,datacenter:5,worker:5,seq:12,epoch:2026-01-01T00:00:00Z', installed.name, installed.layout
      USING HINT = 'Give the installed layout to nivis layout. IDs of two layouts can be equal.';
  ELSIF installed.node <> '7' AND current_setting('nivis.new_node', true) IS DISTINCT FROM '7' THEN
    RAISE 'nivis: % has node %, not 7', installed.name, installed.node
      USING HINT = 'To change the node, run SET nivis.new_node = 7 before this script.';
  END IF;
END LOOP;

decoders := ARRAY(SELECT proname || regexp_replace(prosrc, '[[:space:]]', '', 'g') FROM pg_proc
  WHERE oid IN (to_regprocedure(home || '.nivis_time(bigint)'), to_regprocedure(home || '.nivis_node(bigint)')));
PERFORM set_config('search_path', home, true);

-- PostgreSQL lets no script remove a parameter's default. So DEFAULT NULL keeps a script that was
-- made without --node, and checks nothing, from giving these functions another layout.

-- The time that an ID carries. NULL for a negative number, which is no ID.
CREATE OR REPLACE FUNCTION nivis_time(id bigint DEFAULT NULL) RETURNS timestamptz
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
  SELECT to_timestamp(micros / 1000000) + (micros % 1000000) * interval '1 microsecond'
  FROM (SELECT 1767225600000000 + ((id >> 22) & 2199023255551) * 1000 AS micros WHERE id >= 0) AS unix
$$;

-- The first ID that carries this time or a later one, clamped to the layout and to bigint:
--   WHERE id >= nivis_first_id('2026-03-01Z') AND id < nivis_first_id('2026-04-01Z')
CREATE OR REPLACE FUNCTION nivis_first_id(moment timestamptz DEFAULT NULL) RETURNS bigint
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
  SELECT least(div(micros + 999, 1000) * 4194304, 9223372036854775807)::bigint
  FROM (SELECT least(greatest(extract(epoch FROM moment)::numeric * 1000000 - 1767225600000000, 0), 2199023255552000) AS micros) AS since
$$;

-- The node that made an ID. NULL for a negative number.
CREATE OR REPLACE FUNCTION nivis_node(id bigint DEFAULT NULL) RETURNS bigint
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
  SELECT (((id >> 17) & 31) * 32 + ((id >> 12) & 31))::bigint WHERE id >= 0
$$;

PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
IF NOT decoders <@ ARRAY(SELECT proname || regexp_replace(prosrc, '[[:space:]]', '', 'g') FROM pg_proc
  WHERE pronamespace = home::regnamespace)
THEN
  RAISE 'nivis: nivis_time or nivis_node in the schema % is for another layout than time:41,datacenter:5,worker:5,seq:12,epoch:2026-01-01T00:00:00Z', home
    USING HINT = 'Give their layout to nivis layout, or drop them if they are wrong.';
END IF;

-- An ID's tick and sequence, read as one number, is its "value": nextval(count) + lift.
-- Only nextval changes count, and lift only rises, so each value is above all earlier ones.
-- That also holds for a copy of each that is taken at any later moment, as pg_dump takes them.
-- The third sequence is the latest tick that needs no more waiting. Uniqueness does not rest on it.
sequences := ARRAY[home || '.nivis_id_count', home || '.nivis_id_lift', home || '.nivis_id_tick'];
IF to_regprocedure(home || '.nivis_id_accept(bigint, bigint, bigint)') IS NULL THEN
  FOR i IN 1..3 LOOP
    EXECUTE format('CREATE SEQUENCE %s MINVALUE -4611686018427387904 START 0 CACHE 1', sequences[i]);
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
  tick bigint := value >> 12;
  began bigint := (pg_catalog.date_part('epoch', pg_catalog.clock_timestamp()) OPERATOR(pg_catalog.*) 1000000::double precision)::bigint OPERATOR(pg_catalog.-) 1767225600000000;
  -- Reading it here also takes its table lock, so that no lock is waited for under ours.
  allowed bigint := coalesce(pg_sequence_last_value(%3$L), 0);
  clock bigint;
  deadline bigint;
BEGIN
  IF began < 0 OR now < 0 THEN
    RAISE datetime_field_overflow USING MESSAGE = 'nivis: the clock is before the epoch of the layout, 2026-01-01T00:00:00.000Z';
  ELSIF greatest(tick, now) >= 2199023255552::bigint THEN
    RAISE datetime_field_overflow USING MESSAGE = 'nivis: the layout ends at 2095-09-07T15:47:35.552Z and has no more IDs';
  ELSIF tick >= now AND tick <= greatest(began / 1000, allowed) THEN
    RETURN true;
  END IF;
  -- This block always rolls back. That frees its lock at once, and does not undo setval.
  BEGIN
    IF tick < now THEN
      WHILE lift = coalesce(pg_catalog.pg_sequence_last_value(%2$L), -4611686018427387904) LOOP
        IF pg_catalog.pg_try_advisory_xact_lock(lift OPERATOR(pg_catalog.#) %4$L::bigint) THEN
          lift := CASE WHEN lift OPERATOR(pg_catalog.=) coalesce(pg_catalog.pg_sequence_last_value(%2$L), -4611686018427387904) THEN pg_catalog.setval(%2$L, (now OPERATOR(pg_catalog.<<) 12) OPERATOR(pg_catalog.+) (value OPERATOR(pg_catalog.&) 1023::bigint) OPERATOR(pg_catalog.-) (value OPERATOR(pg_catalog.-) lift) OPERATOR(pg_catalog.-) 1::bigint) END;
          EXIT;
        END IF;
      END LOOP;
    ELSE
      PERFORM pg_advisory_xact_lock(1852405363, %3$L::regclass::oid::integer);
      allowed := coalesce(pg_sequence_last_value(%3$L), 0);
      IF tick > allowed THEN
        -- Wait for the tick to begin. After a clock rollback that is too long: then wait 4/3 of a
        -- tick for each new one, so that the clock catches up.
        began := (pg_catalog.date_part('epoch', pg_catalog.clock_timestamp()) OPERATOR(pg_catalog.*) 1000000::double precision)::bigint OPERATOR(pg_catalog.-) 1767225600000000;
        deadline := least(tick * 1000, began + least(tick - allowed, 1) * 1334);
        clock := began;
        WHILE clock >= began AND clock < deadline LOOP
          -- A clock rollback during pg_sleep adds its whole length, so short ticks do without it.
          IF false THEN
            PERFORM pg_sleep((deadline - clock) / 1e6);
          END IF;
          clock := (pg_catalog.date_part('epoch', pg_catalog.clock_timestamp()) OPERATOR(pg_catalog.*) 1000000::double precision)::bigint OPERATOR(pg_catalog.-) 1767225600000000;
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
  now bigint := ((pg_catalog.date_part('epoch', pg_catalog.clock_timestamp()) OPERATOR(pg_catalog.*) 1000000::double precision)::bigint OPERATOR(pg_catalog.-) 1767225600000000) OPERATOR(pg_catalog./) 1000::bigint;
  lift bigint;
  value bigint;
BEGIN
  LOOP
    lift := coalesce(pg_catalog.pg_sequence_last_value(%2$L), -4611686018427387904);
    value := pg_catalog.nextval(%1$L) OPERATOR(pg_catalog.+) lift;
    -- Only if lift is unchanged do we know what it was at the moment of nextval.
    EXIT WHEN lift OPERATOR(pg_catalog.=) coalesce(pg_catalog.pg_sequence_last_value(%2$L), -4611686018427387904)
      AND (value OPERATOR(pg_catalog.>>) 12) OPERATOR(pg_catalog.=) now AND now OPERATOR(pg_catalog.<) 2199023255552::bigint;
    -- A transaction's first write keeps the lock, which is cheaper than rolling back. Later
    -- ones do not, or a long transaction would fill the lock table.
    IF (CASE WHEN (value OPERATOR(pg_catalog.>>) 12) OPERATOR(pg_catalog.<) now AND 0::bigint OPERATOR(pg_catalog.<) now AND now OPERATOR(pg_catalog.<) 2199023255552::bigint
      AND pg_catalog.pg_current_xact_id_if_assigned() IS NULL THEN pg_catalog.pg_try_advisory_xact_lock(lift OPERATOR(pg_catalog.#) %4$L::bigint) END)
    THEN
      lift := CASE WHEN lift OPERATOR(pg_catalog.=) coalesce(pg_catalog.pg_sequence_last_value(%2$L), -4611686018427387904) THEN pg_catalog.setval(%2$L, (now OPERATOR(pg_catalog.<<) 12) OPERATOR(pg_catalog.+) (value OPERATOR(pg_catalog.&) 1023::bigint) OPERATOR(pg_catalog.-) (value OPERATOR(pg_catalog.-) lift) OPERATOR(pg_catalog.-) 1::bigint) END;
    ELSIF lift OPERATOR(pg_catalog.=) coalesce(pg_catalog.pg_sequence_last_value(%2$L), -4611686018427387904) THEN
      EXIT WHEN %5$s.nivis_id_accept(value, lift, now);
    END IF;
  END LOOP;
  -- The log records of count and lift may be another session's, and not yet on disk. Our commit
  -- flushes them, and waits for a synchronous standby, only if we have written something too.
  RETURN (CASE WHEN pg_catalog.pg_current_xact_id_if_assigned() IS NULL
      THEN pg_catalog.setval(%3$L, value OPERATOR(pg_catalog.>>) 12) ELSE value OPERATOR(pg_catalog.>>) 12 END
    OPERATOR(pg_catalog.<<) 22) OPERATOR(pg_catalog.|) (value OPERATOR(pg_catalog.&) 4095::bigint) OPERATOR(pg_catalog.|) 28672::bigint;
END
$body$, VARIADIC sequences || salt::text || home));
IF is_new THEN
  EXECUTE format('REVOKE ALL ON FUNCTION %1$s.nivis_next_id, %1$s.nivis_id_accept FROM PUBLIC', home);
END IF;

PERFORM set_config('search_path', callers_path, true);
END
$install$;
