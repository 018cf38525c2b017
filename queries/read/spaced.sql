-- Cells that runs of spaces separate. lines: csv.sql, reading each line whole.
-- split: from a line to its list of cells. fits: whether that list is a row.
SELECT file_index, $cells
FROM (SELECT file_index, $split AS cells FROM ($lines))
WHERE CASE WHEN $fits THEN true ELSE $refuse END
