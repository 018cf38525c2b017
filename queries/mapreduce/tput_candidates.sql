-- After round 2: the keys that can still be in the top N, and the splits that have reported each.
-- A silent split has under threshold / splits. Equal bounds survive: the key breaks the tie.
WITH seen AS (
    SELECT $keys, CAST(sum(rows) AS BIGINT) AS rows, sum(value) AS value$extras,
        list(CAST(file_index % $splits AS INTEGER)) AS reporters
    FROM $reports
    GROUP BY ALL
),
nth AS (SELECT value FROM seen ORDER BY value DESC NULLS LAST LIMIT 1 OFFSET $n - 1)
SELECT * FROM seen
WHERE coalesce(value, 0) * $splits + ($splits - len(reporters)) * $threshold
    >= coalesce((SELECT value FROM nth), 0) * $splits
