-- Delimited text, every column as text, with the options stated.
-- Guessing, lenient modes and the parallel scan each lose rows without a word.
-- strict_mode is on by default. Saying so, next to new_line = '\r\n', merges and drops rows.
-- buffer: 32 MiB is the default. Less saves memory, and is safe only because the scan is serial.
SELECT file_index, $cells
FROM read_csv($paths,
    columns = {$columns},
    delim = $delimiter, quote = $quote, escape = $escape, new_line = $newline, skip = $skip,
    header = false, auto_detect = false, parallel = false, allow_quoted_nulls = $quoted_nulls,
    compression = $compression, hive_partitioning = false, max_line_size = $longest,
    null_padding = $padded, buffer_size = $buffer)
