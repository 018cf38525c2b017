-- Fields separated by runs of spaces. scan: csv.sql, reading each line whole. split: line to list.
(SELECT file_index, $cells
FROM (SELECT file_index, $split AS cells FROM $scan WHERE line IS NOT NULL)
WHERE CASE WHEN len(cells) = $width THEN true ELSE $fail END)
