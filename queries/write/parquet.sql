-- Write a query's rows. The path is ours alone, so DuckDB needs no temporary file of its own.
COPY (
$rows
) TO $path (FORMAT parquet, USE_TMP_FILE false$metadata)
