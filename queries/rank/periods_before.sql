-- The totals, and each of them again as the `earlier` one of the period that follows it.
SELECT *, false AS earlier FROM totals_of_all
UNION ALL
SELECT * REPLACE ($following AS $key), true FROM totals_of_all
WHERE $key < (SELECT max($key) FROM totals_of_all)
