-- The first and last `rows` of a Parquet file that has `count` of them.
-- DuckDB passes over the row groups between.
FROM $file
WHERE file_row_number < $rows OR file_row_number >= $count - $rows
ORDER BY file_row_number
