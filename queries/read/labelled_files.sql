-- The files that have a label in some row, or no text in their first or last.
-- texts: for each column, a list of its different texts. They are far fewer than its cells.
SELECT file_index
FROM (SELECT *, $has_no_text AS has_no_text FROM ($rows))
GROUP BY file_index
HAVING arg_min(has_no_text, row) OR arg_max(has_no_text, row)
    OR list_bool_or(list_transform(flatten([$texts]), lambda text: regexp_full_match(text, $label)))
