-- The time that an ID carries, up to the year 2299, where DateTime64 ends. NULL for a negative number.
CREATE OR REPLACE FUNCTION nivis_time AS (id) ->
  if(id >= 0, fromUnixTimestamp64Micro(toInt64({epoch} + {ticks} * {tick}), 'UTC'), NULL);

-- The first ID that carries this time or a later one, limited to the layout and to Int64. Text is read in UTC:
--   WHERE id >= nivis_first_id('2026-03-01') AND id < nivis_first_id(now())
CREATE OR REPLACE FUNCTION nivis_first_id AS (moment) -> toInt64(least(toInt128({max}), toInt128({per_tick}) * intDiv(
  least(greatest(toUnixTimestamp64Micro(toDateTime64(moment, 6, 'UTC')) - {epoch}, toInt64(0)), toInt64({length})) + {round_up}, {tick})));

-- The node that made an ID. NULL for a negative number.
CREATE OR REPLACE FUNCTION nivis_node AS (id) -> if(id >= 0, toInt64({node}), NULL);
