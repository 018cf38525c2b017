-- What the splits have reported of each key so far, and how many of them have.
SELECT $keys, CAST(sum(rows) AS BIGINT) AS rows, sum(value) AS value$extras, count(*) AS reporters
FROM $reports
GROUP BY ALL
