-- Write the rows that share a value of the `column` to a folder of their own, below the path.
COPY (
$rows
) TO $path (FORMAT parquet, PARTITION_BY $column)
