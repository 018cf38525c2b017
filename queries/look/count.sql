-- Each different text in each column of each file: its number of cells, and of those that --where
-- kept. One more row, without a position, counts all rows.
-- rows: `file`, `kept`, and the `cells`, one for each column. sets: (file, cell) for each of them.
-- position: the number of the cell that is not NULL.
SELECT file, $position AS position, coalesce($cells) AS text, count(*) AS cells, $kept AS kept
FROM ($rows)
GROUP BY GROUPING SETS ((), $sets)
HAVING position IS NOT NULL OR file IS NULL
