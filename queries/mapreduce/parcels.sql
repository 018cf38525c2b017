-- The records of some parcels. file_index tells which parcel each came in.
read_parquet($paths, hive_partitioning = false)
