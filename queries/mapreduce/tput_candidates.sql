-- After round 2: those of the `reported` keys that can still be in the top N.
-- A silent split has under threshold / splits. Equal bounds survive: the key breaks the tie.
WITH seen AS ($reported),
nth AS (SELECT value FROM seen ORDER BY value DESC NULLS LAST LIMIT 1 OFFSET $n - 1)
SELECT * FROM seen
WHERE coalesce(value, 0) * $splits + ($splits - reporters) * $threshold
    >= coalesce((SELECT value FROM nth), 0) * $splits
