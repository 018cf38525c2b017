-- The Parquet files among `paths` whose schema is just that of the `first`.
WITH schemas AS (
    SELECT file_name, list(element ORDER BY column_id) AS elements
    FROM (SELECT file_name, column_id, row(*COLUMNS(* EXCLUDE (file_name))) AS element
        FROM parquet_schema($paths))
    GROUP BY file_name
)
SELECT file_name FROM schemas
WHERE elements IS NOT DISTINCT FROM (SELECT elements FROM schemas WHERE file_name = $first)
