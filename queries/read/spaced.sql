-- Cells that runs of spaces separate. lines: csv.sql, reading each line whole.
-- split: what the cells are made from. fits: whether they are a row.
FROM (SELECT *, $cells FROM (SELECT *, $split AS split FROM ($lines)))
SELECT * EXCLUDE (line, split)
WHERE CASE WHEN $fits THEN true ELSE $refuse END
