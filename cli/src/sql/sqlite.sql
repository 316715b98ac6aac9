-- SQLite cannot store functions. Copy these expressions into a query, a view or a generated column.
-- The time that an ID carries, as text in UTC. NULL for a negative number.
SELECT CASE WHEN id >= 0 THEN datetime(({epoch} + {ticks} * {tick}) / 1000000, 'unixepoch')
  || printf('.%06d', ({epoch} + {ticks} * {tick}) % 1000000) END AS nivis_time
FROM (SELECT :id AS id);

-- The first ID that carries this time or a later one, limited to the layout and to 64 bits. The time
-- is text such as '2026-03-01 14:30:00.250', in UTC unless it has a zone, and is read to the millisecond.
SELECT min({max}, {per_tick} * ((min(max(
  strftime('%s', moment) * 1000000 + substr(strftime('%f', moment), 4) * 1000 - {epoch}, 0), {length}) + {round_up}) / {tick})) AS nivis_first_id
FROM (SELECT :moment AS moment);

-- The node that made an ID. NULL for a negative number.
SELECT CASE WHEN id >= 0 THEN {node} END AS nivis_node
FROM (SELECT :id AS id);
