-- Seeded orders, as lines. rows: rows.sql. Every hash() is an independent draw for the row.
SELECT concat(
    id[1:8], '-', id[9:12], '-4', id[14:16], '-', '89ab'[CAST(draw % 4 + 1 AS INTEGER)], id[18:20], '-', id[21:],
    ',U', 10102000000 + hash(draw + 1) % $users,
    ',', 1 + hash(draw + 2) % 1999,
    ', ', 21010100 + key)
FROM (SELECT *, md5(CAST(draw AS VARCHAR)) AS id FROM ($rows))
