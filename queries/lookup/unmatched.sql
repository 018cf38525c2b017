-- The number of rows that a lookup lacks, and the `most` smallest of their keys.
SELECT sum(rows), min(key, $most)
FROM (SELECT $key AS key, sum($weight) AS rows FROM $groups WHERE $key IS NOT NULL GROUP BY ALL)
