-- Write a column of ready lines. envelope: the options for what stands around and between them.
COPY (
$lines
) TO $path (FORMAT csv, HEADER false, QUOTE '', ESCAPE '', COMPRESSION none, USE_TMP_FILE false
    $envelope)
