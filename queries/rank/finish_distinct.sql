-- Each key's number of distinct items, from one partial result for each key and item.
SELECT $keys, CAST(sum(rows) AS BIGINT) AS rows, count(item) AS value
FROM partials
WHERE $kept
GROUP BY ALL
