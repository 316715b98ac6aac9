-- For the layout {layout} and node {node}. It needs PostgreSQL 13 or later.
-- Run it in one database only: another needs a node of its own.
-- This is one statement, so it installs everything or nothing. It can be run again.
DO $install$
DECLARE
  home pg_catalog.text := pg_catalog.current_schema();
  callers_path pg_catalog.text := pg_catalog.current_setting('search_path');
  -- The first line of both bodies, where no dump leaves it out. Later scripts read it.
  marker pg_catalog.text := '-- nivis SQL version 2, node {node}, layout {layout}';
  safe_from pg_catalog.timestamptz := '{safe_from}';
  callers_row_security pg_catalog.text := pg_catalog.current_setting('row_security');
  installed pg_catalog.record;
  had_node boolean := false;
  had_functions pg_catalog.name[];
  owner pg_catalog.text := pg_catalog.quote_ident(current_user);
  decoders pg_catalog.text[];
  -- The schema that is meant for the sequences, the one that has them, and their names there.
  apart pg_catalog.text;
  state pg_catalog.text;
  names pg_catalog.name[] := ARRAY['nivis_id_count', 'nivis_id_lift', 'nivis_id_tick'];
  had_sequences pg_catalog.name[];
  sequences pg_catalog.text[];
  is_lost boolean;
  last_tick bigint;
  newest bigint;
  salt bigint;
  statement pg_catalog.text;
BEGIN
PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
IF home IS NULL OR home ~ '^pg_' THEN
  RAISE USING MESSAGE = concat('nivis: put the schema to install into first on the search_path, which is now "', callers_path, '"');
END IF;
home := quote_ident(home);
apart := 'nivis_ids_' || left(encode(sha256(convert_to(home || ' {layout}', 'UTF8')), 'hex'), 12);
-- Two runs at once take turns. The first key of our locks is "nivs" in ASCII.
PERFORM pg_advisory_xact_lock(1852405363, 0);

FOR installed IN
  SELECT oid::regprocedure AS name, proowner, prosrc, pronamespace = home::regnamespace AS is_here,
    part[1] AS version, part[2] AS node, part[3] AS layout
  FROM pg_proc, regexp_match(prosrc, 'nivis SQL version ([0-9]+), node ([0-9]+), layout ([!-~]+)') AS part
  WHERE proname IN ('nivis_next_id', 'nivis_id_accept') ORDER BY proname DESC
LOOP
  IF NOT installed.is_here THEN
    CONTINUE WHEN installed.node IS DISTINCT FROM '{node}';
    RAISE USING MESSAGE = concat('nivis: ', installed.name, ' already uses node {node}, and a second copy would repeat its IDs'),
      HINT = 'Put that schema first on the search_path, or choose another node.';
  ELSIF installed.version IS NULL OR installed.version NOT IN ('1', '2') THEN
    RAISE USING MESSAGE = concat('nivis: ', installed.name, ' was installed by a later version of nivis, or by something else');
  ELSIF installed.layout <> '{layout}' THEN
    RAISE USING MESSAGE = concat('nivis: ', installed.name, ' has the layout ', installed.layout, ', not {layout}'),
      HINT = 'Give the installed layout to nivis layout. IDs of two layouts can be equal.';
  ELSIF installed.node <> '{node}' AND current_setting('nivis.new_node', true) IS DISTINCT FROM '{node}' THEN
    RAISE USING MESSAGE = concat('nivis: ', installed.name, ' has node ', installed.node, ', not {node}'),
      HINT = 'To change the node, run SET nivis.new_node = {node} before this script.';
  ELSIF state IS NULL THEN
    had_node := installed.node = '{node}';
    owner := installed.proowner::regrole;
    state := CASE WHEN strpos(installed.prosrc, apart) > 0 THEN apart ELSE home END;
  END IF;
END LOOP;
had_functions := ARRAY(SELECT proname FROM pg_proc WHERE pronamespace = home::regnamespace AND starts_with(proname, 'nivis_'));

-- The node's earlier holders made IDs up to safe_from. That is seconds away at most, unless a clock is wrong.
IF NOT had_node THEN
  IF safe_from > clock_timestamp() + interval '15 s' THEN
    RAISE USING MESSAGE = concat('nivis: node {node} has been used for IDs up to ', safe_from, ', and the time here is ', clock_timestamp()),
      HINT = 'Run this again after that time, or choose another node.';
  END IF;
  PERFORM pg_sleep_until(safe_from);
END IF;

-- The numbers in a decoder say which layout it is for.
decoders := ARRAY(SELECT proname || regexp_replace(prosrc, '[^0-9]+', ' ', 'g') FROM pg_proc
  WHERE oid IN (to_regprocedure(home || '.nivis_time(bigint)'), to_regprocedure(home || '.nivis_node(bigint)')));
PERFORM set_config('search_path', home, true);

-- PostgreSQL lets no script remove a parameter's default. So DEFAULT NULL keeps a script that was
-- made without --node, and checks nothing, from giving these functions another layout.

{decoders}

PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
IF NOT decoders <@ ARRAY(SELECT proname || regexp_replace(prosrc, '[^0-9]+', ' ', 'g') FROM pg_proc
  WHERE pronamespace = home::regnamespace)
THEN
  RAISE USING MESSAGE = concat('nivis: nivis_time or nivis_node in the schema ', home, ' is for another layout than {layout}'),
    HINT = 'Give their layout to nivis layout, or drop them if they are wrong.';
END IF;

-- An ID's tick and sequence, read as one number, is its "value": nextval(count) + lift.
-- Only nextval changes count, and lift only rises, so each value is above all earlier ones.
-- That also holds for a copy of each that is taken at any later moment, as pg_dump takes them.
-- The third sequence is the latest tick that needs no more waiting. Uniqueness does not rest on it.
state := coalesce(state, (SELECT min(place) FROM unnest(ARRAY[home, apart]) AS place, pg_class
  WHERE relnamespace = to_regnamespace(place) AND relname = ANY (names)));
had_sequences := ARRAY(SELECT relname FROM pg_class WHERE relnamespace = to_regnamespace(state) AND relname = ANY (names));
is_lost := state IS NOT NULL AND NOT had_sequences @> names[1:2];
-- Schema tools drop the sequences that they do not know, so new ones get a schema of their own.
IF cardinality(had_sequences) = 0 THEN
  IF to_regnamespace(apart) IS NULL AND has_database_privilege(current_database(), 'CREATE') THEN
    EXECUTE concat('CREATE SCHEMA ', apart, ' AUTHORIZATION ', owner);
  END IF;
  state := CASE WHEN has_schema_privilege(to_regnamespace(apart), 'CREATE') THEN apart ELSE home END;
  IF state = home THEN
    RAISE WARNING USING MESSAGE = concat('nivis: this role may not create a schema, so the sequences nivis_id_* are in ', home),
      HINT = 'If a schema tool drops them, run this script again.';
  END IF;
END IF;
FOR i IN 1..3 LOOP
  sequences[i] := concat(state, '.', names[i]);
  CONTINUE WHEN names[i] = ANY (had_sequences);
  EXECUTE concat('CREATE SEQUENCE ', sequences[i], ' MINVALUE {no_lift} START 0 CACHE 1');
  EXECUTE concat('COMMENT ON SEQUENCE ', sequences[i], ' IS ',
    quote_literal('Part of nivis_next_id(). Do not set, restart or alter it: IDs could repeat.'));
  EXECUTE concat('ALTER SEQUENCE ', sequences[i], ' OWNER TO ', owner);
END LOOP;

IF NOT had_functions && ARRAY['nivis_next_id', 'nivis_id_accept']::name[] AND state = home AND greatest(pg_sequence_last_value(sequences[3]),
  (pg_sequence_last_value(sequences[1]) + pg_sequence_last_value(sequences[2])) >> {seq_bits}) > ({clock}) / {tick} + 1
THEN
  RAISE USING MESSAGE = concat('nivis: the sequences nivis_id_* in ', home, ' are ahead of the clock, and may be for another layout'),
    HINT = 'Give their layout to nivis layout, or wait for the clock. Drop them if none of their IDs is in use.';
END IF;

-- Without count or lift, no call is running. Go on after the clock's tick, and after this node's
-- newest ID in each column that has the default. A row that may not be read is an error.
IF is_lost THEN
  last_tick := greatest(({clock}) / {tick}, pg_sequence_last_value(sequences[3]));
  PERFORM set_config('row_security', 'off', true);
  FOR statement IN
    SELECT concat('SELECT max(id) FROM (SELECT ', quote_ident(attname), '::bigint AS id FROM ', adrelid::regclass,
      ') AS ids WHERE id & ({node_mask}) = {node_bits}')
    FROM pg_depend JOIN pg_attrdef ON classid = 'pg_attrdef'::regclass AND objid = pg_attrdef.oid
      JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum)
      JOIN pg_class ON pg_class.oid = adrelid JOIN pg_type ON pg_type.oid = atttypid
    WHERE refclassid = 'pg_proc'::regclass AND refobjid = to_regprocedure(home || '.nivis_next_id()')
      AND relkind IN ('r', 'p') AND relpersistence <> 't' AND 'bigint'::regtype IN (atttypid, typbasetype)
  LOOP
    EXECUTE statement INTO newest;
    last_tick := greatest(last_tick, (newest - {node_bits}) >> {time_shift});
  END LOOP;
  PERFORM set_config('row_security', callers_row_security, true);
  PERFORM setval(sequences[2], greatest(pg_sequence_last_value(sequences[2]), ((last_tick + 1) << {seq_bits}) - nextval(sequences[1])));
  RAISE WARNING USING MESSAGE = concat('nivis: sequences were missing, and are now in ', state,
    '. New IDs carry times after ', to_timestamp(({epoch} + last_tick * {tick}) / 1e6));
END IF;

-- To raise lift, a call takes the advisory lock whose key is the old lift, and checks that lift is
-- still that. The salt keeps the keys of two schemas apart. Version 1 has the same keys, and may
-- be running now.
salt := ('x' || left(encode(sha256(convert_to(home, 'UTF8')), 'hex'), 16))::bit(64)::bigint;

-- For a value outside the tick in which its call began. If it is behind, this sees that lift is
-- raised and says no. If it is ahead, this waits and says yes.
EXECUTE 'CREATE OR REPLACE FUNCTION ' || home || '.nivis_id_accept(value bigint, lift bigint, now bigint) RETURNS boolean
LANGUAGE plpgsql VOLATILE SET search_path = pg_catalog, pg_temp AS ' || quote_literal(marker || $body$
DECLARE
  tick bigint := value >> {seq_bits};
  began bigint := {clock};
  -- Reading it here also takes its table lock, so that no lock is waited for under ours.
  allowed bigint := coalesce(pg_sequence_last_value({tick_name}), 0);
  clock bigint;
  deadline bigint;
BEGIN
  IF began < 0 OR now < 0 THEN
    RAISE datetime_field_overflow USING MESSAGE = 'nivis: the clock is before the epoch of the layout, {starts_at}';
  ELSIF greatest(tick, now) >= {ticks}::bigint THEN
    RAISE datetime_field_overflow USING MESSAGE = 'nivis: the layout ends at {ends_at} and has no more IDs';
  ELSIF tick >= now AND tick <= greatest(began / {tick}, allowed) THEN
    RETURN true;
  -- PostgreSQL 18 shows no value, and no error, for a sequence that may not be read.
  ELSIF lift = {no_lift} AND NOT has_sequence_privilege({lift_name}::regclass, 'SELECT, USAGE') THEN
    RAISE insufficient_privilege USING MESSAGE = concat('nivis: permission denied for sequence ', {lift_name},
      ': the owner of nivis_next_id() needs SELECT and UPDATE on the sequences nivis_id_*');
  END IF;
  -- This block always rolls back. That frees its lock at once, and does not undo setval.
  BEGIN
    IF tick < now THEN
      {raise_lift}
    ELSE
      PERFORM pg_advisory_xact_lock(1852405363, {tick_name}::regclass::oid::integer);
      allowed := coalesce(pg_sequence_last_value({tick_name}), 0);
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
        allowed := setval({tick_name}, tick);
      END IF;
    END IF;
    RAISE SQLSTATE 'NV001';
  EXCEPTION WHEN SQLSTATE 'NV001' THEN
    RETURN tick >= now;
  END;
END
$body$);

-- It runs with its owner's rights, so callers need none on the sequences. Setting a search_path
-- would slow every call, so each function and operator is named with its schema instead.
-- It has few statements, because PostgreSQL sets up each one anew in every transaction.
EXECUTE 'CREATE OR REPLACE FUNCTION ' || home || '.nivis_next_id() RETURNS bigint
LANGUAGE plpgsql VOLATILE SECURITY DEFINER AS ' || quote_literal(marker || $body$
DECLARE
  now bigint := ({clock}) {/} {tick}::bigint;
  lift bigint;
  value bigint;
BEGIN
  LOOP
    lift := {lift};
    value := pg_catalog.nextval({count_name}) {+} lift;
    -- Only if lift is unchanged do we know what it was at the moment of nextval.
    EXIT WHEN lift {=} {lift}
      AND (value {>>} {seq_bits}) {=} now AND now {<} {ticks}::bigint;
    -- The first call in each tick comes here, so this saves it the cost of nivis_id_accept.
    -- As there, the block rolls back to free its lock.
    IF (value {>>} {seq_bits}) {<} now AND 0::bigint {<} now AND now {<} {ticks}::bigint AND ({no_lift})::bigint {<} lift THEN
      BEGIN
        {raise_lift}
        RAISE SQLSTATE 'NV001';
      EXCEPTION WHEN SQLSTATE 'NV001' THEN
      END;
    ELSIF lift {=} {lift} THEN
      EXIT WHEN $body$ || home || $body$.nivis_id_accept(value, lift, now);
    END IF;
  END LOOP;
  -- The log records of count and lift may be another session's, and not yet on disk. Our commit
  -- flushes them, and waits for a synchronous standby, only if we have logged something too.
  -- Having a transaction ID does not show that, so a setting notes it until the transaction ends.
  -- A single row has no transaction ID yet, and saves the cost of the setting.
  RETURN (CASE WHEN pg_catalog.current_setting('nivis.has_logged', true) {=} 'on'::pg_catalog.text THEN value {>>} {seq_bits}
      WHEN pg_catalog.pg_current_xact_id_if_assigned() IS NULL OR pg_catalog.set_config('nivis.has_logged', 'on', true) IS NOT NULL
      THEN pg_catalog.setval({tick_name}, value {>>} {seq_bits}) END
    {<<} {time_shift}) {|} {seq} {|} {node_bits}::bigint;
END
$body$);

-- What another role has made again belongs with the rest.
FOR statement IN SELECT concat('ALTER FUNCTION ', oid::regprocedure, ' OWNER TO ', owner) FROM pg_proc
  WHERE pronamespace = home::regnamespace AND starts_with(proname, 'nivis_') AND proname <> ALL (had_functions)
LOOP
  EXECUTE statement;
END LOOP;

-- Default privileges may have opened all of this to other roles. They need no right but EXECUTE on
-- nivis_next_id, so only that, and reading for backups, stays if the owner has granted it since.
FOR statement IN
  SELECT DISTINCT concat('REVOKE ', privilege_type, ' ON ', name, ' FROM ',
    CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, ' CASCADE')
  FROM (
    SELECT 'SEQUENCE ' || oid::regclass AS name, relowner AS its_owner, relacl AS rights,
      CASE WHEN relname = ANY (had_sequences) THEN 'SELECT' END AS kept
    FROM pg_class WHERE oid = ANY (sequences::regclass[])
    UNION ALL
    SELECT 'SCHEMA ' || apart, nspowner, nspacl, CASE WHEN cardinality(had_sequences) > 0 THEN 'USAGE' END
    FROM pg_namespace WHERE nspname = apart AND state = apart
    UNION ALL
    SELECT 'FUNCTION ' || oid::regprocedure, proowner, coalesce(proacl, acldefault('f', proowner)),
      CASE WHEN proname = 'nivis_next_id' AND proname = ANY (had_functions) THEN 'EXECUTE' END
    FROM pg_proc WHERE pronamespace = home::regnamespace AND proname IN ('nivis_next_id', 'nivis_id_accept')
  ) AS ours, aclexplode(rights)
  WHERE grantee NOT IN (its_owner, owner::regrole) AND privilege_type IS DISTINCT FROM kept
LOOP
  EXECUTE statement;
END LOOP;

-- pg_dump fails if there is one sequence that it may not read. So a role may read ours if any default
-- privilege lets it read new tables or sequences. Supabase's two roles for visitors make no backups.
FOR statement IN
  SELECT DISTINCT concat('GRANT ', what, ' TO ', reader)
  FROM pg_default_acl, aclexplode(defaclacl), coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC') AS reader, (
    SELECT 'SELECT ON SEQUENCE ' || oid::regclass, relowner FROM pg_class WHERE oid = ANY (sequences::regclass[])
    UNION ALL
    SELECT 'USAGE ON SCHEMA ' || apart, nspowner FROM pg_namespace WHERE nspname = apart AND state = apart
  ) AS ours (what, its_owner)
  WHERE defaclobjtype IN ('r', 'S') AND privilege_type = 'SELECT' AND grantee <> defaclrole
    AND reader NOT IN ('anon', 'authenticated') AND pg_has_role(its_owner, 'USAGE')
LOOP
  EXECUTE statement;
END LOOP;

PERFORM set_config('search_path', callers_path, true);
END
$install$;
