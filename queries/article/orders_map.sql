-- The order job's mapper, grouped for its combiner. Lines without four fields gather under NULL.
SELECT CASE WHEN len(fields) = 4 THEN fields[4] END AS key_1, count(*) AS value
FROM ($lines)
GROUP BY ALL
