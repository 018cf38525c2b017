-- The ranking, under the names that the user sees.
SELECT $columns
FROM $placed AS placed
WHERE $shown
ORDER BY $order
