-- Records become one partial result for each key.
-- groups: the keys. Rows that --where drops share one group. partial: the measure's aggregates.
SELECT $groups, count(*) AS rows, $partial
FROM records
GROUP BY ALL
