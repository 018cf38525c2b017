-- Records become one partial result for each key, or partial results of one key become one.
-- groups: the keys. rows: how many rows of input that stands for. states: the measure's own.
SELECT $groups, $rows AS rows$states
FROM $source
GROUP BY ALL
