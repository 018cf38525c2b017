-- The files that have a label in some row, or no text in their first or last.
SELECT file_index
FROM (SELECT *, $has_no_text AS has_no_text FROM ($rows))
GROUP BY file_index
HAVING arg_min(has_no_text, row) OR arg_max(has_no_text, row) OR bool_or($has_label)
