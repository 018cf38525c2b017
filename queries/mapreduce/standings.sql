-- For each key of the exact ranking: its best position, and the splits that hold it and send it.
SELECT $keys, min(position), count(*), count(*) FILTER (position <= $keep)
FROM $positions AS mine
WHERE $in_exact
GROUP BY ALL
