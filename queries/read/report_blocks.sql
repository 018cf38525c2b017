-- The blocks of report_rows.sql in order, each with the numbers of its last rows.
-- The rows that are in no block come as one more.
SELECT file_index, block IS NOT NULL, label, count(*), list_sort(max(row, $most_numbers)),
    any_value(array_to_string(cells, ',')) FILTER (label IS NOT NULL)
FROM $rows
GROUP BY file_index, block, label
ORDER BY file_index, block
