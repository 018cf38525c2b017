-- Parquet files with one schema. A folder called count=9 must not become a column.
read_parquet($paths, hive_partitioning = false) AS stored($names)
