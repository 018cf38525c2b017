-- The bad rows and values that the careful reader listed. A line may hold a whole 2 MB row, quoted.
SELECT * FROM read_csv($paths,
    columns = {'file': 'VARCHAR', 'line': 'BIGINT', 'reason': 'VARCHAR', 'text': 'VARCHAR'},
    delim = ',', quote = '"', escape = '"', new_line = '\r\n', header = false,
    auto_detect = false, parallel = false, hive_partitioning = false,
    max_line_size = 4200000, buffer_size = 16800000)
