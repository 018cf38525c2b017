-- Raw lines as Java splits them: no trimming, no quotes, and trailing empty fields dropped.
-- Each line of the file starts with one added character, so that blank lines are rows too.
SELECT row_number() OVER () AS line, string_split(rtrim(text[2:], $separator), $separator) AS fields
FROM read_csv($paths, columns = {'text': 'VARCHAR'}, delim = '\n', new_line = '\n', quote = '',
    escape = '', header = false, auto_detect = false, strict_mode = false, parallel = false,
    hive_partitioning = false, max_line_size = 2097152)
