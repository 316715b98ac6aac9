-- The time that an ID carries. NULL for a negative number, which is not a valid ID.
CREATE OR REPLACE FUNCTION nivis_time(id bigint) RETURNS timestamptz
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
  SELECT to_timestamp(micros / 1000000) + mod(micros, 1000000) * interval '1 microsecond'
  FROM (SELECT {epoch} + {ticks} * {tick} AS micros WHERE id >= 0) AS unix
$$;

-- The first ID that carries this time or a later one, clamped to the layout and to bigint:
--   WHERE id >= nivis_first_id('2026-03-01Z') AND id < nivis_first_id('2026-04-01Z')
CREATE OR REPLACE FUNCTION nivis_first_id(moment timestamptz) RETURNS bigint
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
  SELECT least(div(micros + {round_up}, {tick}) * {per_tick}, {max})::bigint
  -- Whole days apart, since extract gives a floating-point number before PostgreSQL 14.
  FROM (SELECT least(greatest(moment AT TIME ZONE 'UTC', '1970-01-01'), '294276-12-31') AS utc) AS finite,
    LATERAL (SELECT least(greatest((utc::date - date '1970-01-01') * 86400000000.0
      + (extract(epoch FROM utc::time) * 1000000)::bigint - {epoch}, 0), {length}) AS micros) AS since
$$;

-- The node that made an ID. NULL for a negative number.
CREATE OR REPLACE FUNCTION nivis_node(id bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
  SELECT ({node})::bigint WHERE id >= 0
$$;
