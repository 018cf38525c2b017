-- What buckets.sql gives, for the buckets that the records themselves show to be contenders.
-- It keeps the records, so that one scan is enough. Only bounds are needed of cold buckets.
WITH kept_records AS MATERIALIZED (
    SELECT *, CAST(hash($keys) & $mask AS USMALLINT) AS bucket FROM records
),
bounds AS MATERIALIZED (
    SELECT $flags bucket, count(*) AS rows, $total AS value, $ceiling AS ceiling, $floor AS floor
    FROM kept_records
    GROUP BY ALL
),
-- Equal bounds survive: the key breaks the tie. With fewer than N floors, every bucket does.
contenders AS MATERIALIZED (
    SELECT bucket FROM bounds
    WHERE $kept AND coalesce(coalesce(ceiling, 0) >= (
        SELECT floor FROM bounds WHERE $kept ORDER BY floor DESC NULLS LAST LIMIT 1 OFFSET $n - 1
    ), true)
)
SELECT $groups, true AS hot, count(*) AS rows, $states
FROM kept_records SEMI JOIN contenders USING (bucket)
GROUP BY ALL
UNION ALL BY NAME
SELECT $flags false AS hot, rows, value FROM bounds ANTI JOIN contenders USING (bucket)
