-- The columns of the tables and views that the user can name.
SELECT table_name, column_name, data_type FROM duckdb_columns()
WHERE NOT internal AND schema_name = 'main' AND NOT starts_with(table_name, 'sqltopn_')
ORDER BY table_name = 'rejects', table_name, column_index
