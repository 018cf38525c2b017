-- The rows and bytes of each row group of a Parquet file.
SELECT any_value(row_group_num_rows), sum(total_compressed_size)
FROM parquet_metadata($paths)
GROUP BY row_group_id
ORDER BY row_group_id
