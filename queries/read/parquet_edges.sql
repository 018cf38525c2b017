-- The first and last rows of each file, as text.
-- The files have the given numbers of rows. With the least of those, DuckDB passes over the row groups between.
SELECT " file", list(cells ORDER BY " row")
FROM (
    SELECT " file", " row", [*COLUMNS(* EXCLUDE (" file", " row"))] AS cells
    FROM (
        SELECT file_index AS " file", file_row_number AS " row", coalesce(CAST(COLUMNS($columns) AS VARCHAR), '')
        FROM $file
        WHERE (file_row_number < $rows OR file_row_number >= $least - $rows)
            AND (file_row_number < $rows OR file_row_number >= $counts[CAST(file_index AS BIGINT) + 1] - $rows)
    )
)
GROUP BY " file"
