-- The time that an ID carries. NULL for a negative number, which is no ID.
CREATE OR REPLACE FUNCTION nivis_time(id bigint) RETURNS timestamptz
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
  SELECT to_timestamp(micros / 1000000) + (micros % 1000000) * interval '1 microsecond'
  FROM (SELECT {epoch} + {ticks} * {tick} AS micros WHERE id >= 0) AS unix
$$;

-- The first ID that carries this time or a later one, clamped to the layout and to bigint:
--   WHERE id >= nivis_first_id('2026-03-01Z') AND id < nivis_first_id('2026-04-01Z')
CREATE OR REPLACE FUNCTION nivis_first_id(moment timestamptz) RETURNS bigint
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
  SELECT least(div(micros + {round_up}, {tick}) * {per_tick}, {max})::bigint
  FROM (SELECT least(greatest(extract(epoch FROM moment)::numeric * 1000000 - {epoch}, 0), {length}) AS micros) AS since
$$;

-- The node that made an ID. NULL for a negative number.
CREATE OR REPLACE FUNCTION nivis_node(id bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
  SELECT ({node})::bigint WHERE id >= 0
$$;
