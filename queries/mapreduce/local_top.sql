-- The sum of what was sent for each key, and the most that the key can really have.
-- hidden: for each split, the last value that it sent if it held keys back, else 0.
SELECT $keys, CAST(sum(rows) AS BIGINT) AS rows, sum(value) AS value$extras,
    coalesce(sum(value), 0) + $error_bound - sum($hidden[CAST(file_index AS BIGINT) + 1]) AS upper
FROM $sent
GROUP BY ALL
