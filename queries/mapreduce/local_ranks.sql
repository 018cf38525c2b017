-- For each key of the exact ranking: its best position, the splits that hold it, and
-- those that have it among their first `keep`. Last comes its rank at that best position, if only a
-- tie kept it from being sent, or else that position again.
SELECT $keys, min(position), count(*), count(*) FILTER (position <= $keep),
    min_by(if(rank <= $keep, rank, position), (position, rank))
FROM $positions AS mine
WHERE $in_exact
GROUP BY ALL
