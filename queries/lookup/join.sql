-- Rows beside the columns of their lookups. joins: a LEFT JOIN of each, which has one row a key.
SELECT $columns
FROM (
$rows
) AS ours
$joins
