-- The `counts` of the texts that meet a `condition`, each with its value.
-- quick: a cast that `value` uses several times. is_bad: whether a text without a value is a stray.
SELECT *, CASE WHEN value IS NULL THEN $is_bad ELSE false END AS stray
FROM (SELECT *, $value AS value FROM (SELECT *, $quick AS quick FROM $counts WHERE $condition))
