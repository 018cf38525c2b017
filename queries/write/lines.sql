-- Write a column of ready lines. frame: the options for what stands before, between and after them.
COPY (
$lines
) TO $path (FORMAT csv, HEADER false, QUOTE '', ESCAPE '', COMPRESSION none, USE_TMP_FILE false
    $frame)
