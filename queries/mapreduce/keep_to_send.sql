-- The smallest --keep at which each key of the exact ranking is sent by some split, and that at
-- which it is sent by every split that holds it.
SELECT coalesce(max(best), 1), coalesce(max(worst), 1)
FROM (
    SELECT min(position) AS best, max(position) AS worst
    FROM $positions AS mine
    WHERE $in_exact
    GROUP BY $keys
)
