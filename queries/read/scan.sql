-- The rows of files that share a layout.
-- source: csv.sql, spaced.sql or parquet.sql. conditions: guard.sql and any range of rows.
SELECT $columns
FROM $source
WHERE $conditions
