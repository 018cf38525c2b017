-- For each key of the exact ranking: its best and worst position, the splits that hold it, and
-- those that have it among their first `keep`.
SELECT $keys, min(position), max(position), count(*), count(*) FILTER (position <= $keep)
FROM $positions AS mine
WHERE $in_exact
GROUP BY ALL
