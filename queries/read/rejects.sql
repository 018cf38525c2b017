-- The bad rows and values that the reader listed. A line may hold a whole 2 MB row, quoted.
-- positions: for each list, the place of its file among the input.
SELECT file, line, reason, text
FROM read_csv($paths,
    columns = {'file': 'VARCHAR', 'line': 'BIGINT', 'reason': 'VARCHAR', 'text': 'VARCHAR'},
    delim = ',', quote = '"', escape = '"', new_line = '\r\n', header = false,
    auto_detect = false, parallel = false, hive_partitioning = false,
    max_line_size = 4200000, buffer_size = 16800000)
ORDER BY $positions[CAST(file_index AS BIGINT) + 1], line, reason
