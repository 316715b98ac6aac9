-- The time that an ID carries, in UTC whatever the session's time zone. NULL for a negative number.
DROP FUNCTION IF EXISTS nivis_time;
CREATE FUNCTION nivis_time(id BIGINT) RETURNS DATETIME(6) DETERMINISTIC NO SQL
  RETURN IF(id >= 0, TIMESTAMP'1970-01-01 00:00:00.000000' + INTERVAL ({epoch} + {ticks} * {tick}) MICROSECOND, NULL);

-- The first ID that carries this time (in UTC) or a later one, limited to the layout and to BIGINT:
--   WHERE id >= nivis_first_id('2026-03-01') AND id < nivis_first_id(UTC_TIMESTAMP(6))
DROP FUNCTION IF EXISTS nivis_first_id;
CREATE FUNCTION nivis_first_id(moment DATETIME(6)) RETURNS BIGINT DETERMINISTIC NO SQL
  RETURN LEAST({max}, CAST({per_tick} AS DECIMAL(40)) * (
    (LEAST(GREATEST(TIMESTAMPDIFF(MICROSECOND, TIMESTAMP'1970-01-01 00:00:00', moment) - {epoch}, 0), {length}) + {round_up}) DIV {tick}));

-- The node that made an ID. NULL for a negative number.
DROP FUNCTION IF EXISTS nivis_node;
CREATE FUNCTION nivis_node(id BIGINT) RETURNS BIGINT DETERMINISTIC NO SQL
  RETURN IF(id >= 0, {node}, NULL);
