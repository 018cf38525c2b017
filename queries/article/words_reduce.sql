-- The word job sorts its records and prints the first N. It never adds up a word's lines.
SELECT key_1, 1 AS rows, CAST(value AS BIGINT) AS value FROM $partitions
ORDER BY value DESC, key_1 ASC
LIMIT $n
