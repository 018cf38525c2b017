-- The first and last rows of each file, as text. Their files have $counts rows, and at least $least.
-- Each end has a scan of its own, so that DuckDB passes over the row groups between them.
WITH edges AS (
    SELECT file_index AS " file", file_row_number AS " row", * FROM $file
    WHERE file_row_number < $rows
    UNION ALL
    SELECT file_index, file_row_number, * FROM $file
    WHERE file_row_number >= greatest($rows, $least - $rows)
        AND file_row_number >= $counts[CAST(file_index AS BIGINT) + 1] - $rows
)
SELECT " file", list([*COLUMNS(* EXCLUDE (" file", " row"))] ORDER BY " row")
FROM (SELECT " file", " row", coalesce(CAST(COLUMNS(* EXCLUDE (" file", " row")) AS VARCHAR), '') FROM edges)
GROUP BY " file"
