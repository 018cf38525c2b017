-- The cold buckets that may hold a key as good as the Nth. With none, the hot keys are the answer.
-- Equal bounds survive: the key breaks the tie. With fewer than N known values, every bucket does.
WITH known AS (
    SELECT CASE WHEN hot THEN value ELSE floor END AS value FROM $buckets WHERE $kept
),
nth AS (SELECT value FROM known ORDER BY value DESC NULLS LAST LIMIT 1 OFFSET $n - 1)
SELECT bucket FROM $buckets
WHERE $kept AND NOT hot AND coalesce(coalesce(ceiling, 0) >= (SELECT value FROM nth), true)
