-- The cells of a log's rows. DuckDB cuts only those that a query reads, but every line must fit.
-- lines: each one's file_index and text. is_ignored: whether one that does not fit may pass.
SELECT file_index, $cells
FROM ($lines)
WHERE CASE WHEN $fits THEN true WHEN $is_ignored THEN false ELSE $refuse END
