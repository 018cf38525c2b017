-- The `counts` of the texts that meet a `condition`, each with its value.
-- is_bad: whether a text without a value is a stray.
SELECT *, CASE WHEN value IS NULL THEN $is_bad ELSE false END AS stray
FROM (SELECT *, $value AS value FROM $counts WHERE $condition)
