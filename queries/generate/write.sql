-- Write a query's one column as lines, exactly as they are.
COPY ($lines) TO $path (FORMAT csv, HEADER false, QUOTE '', ESCAPE '', USE_TMP_FILE false)
