-- A lookup's stored rows. DuckDB holds the side of a join that seems smaller in memory, and takes
-- any file of text for 42 rows. So the lookup is said to be smaller still.
read_parquet($path, hive_partitioning = false, explicit_cardinality = 1)
