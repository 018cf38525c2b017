-- Round 1: the Nth largest of the partial sums, or 0 with fewer keys.
SELECT coalesce((
    SELECT sum(value) AS value FROM $sent GROUP BY $keys
    ORDER BY value DESC NULLS LAST LIMIT 1 OFFSET $n - 1
), 0)
