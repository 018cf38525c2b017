-- Partial results of the same key become one: across splits, or across spellings of the key.
SELECT $groups, CAST(sum(rows) AS BIGINT) AS rows, $merged
FROM $source
GROUP BY ALL
