-- The order job's combiner. It keeps only its own top N, and its sorted set compares counts
-- alone, so of keys with equal counts only the first survives.
SELECT min(key_1) AS key_1, value FROM $mapped
WHERE key_1 IS NOT NULL
GROUP BY value
ORDER BY value DESC
LIMIT $n
