-- Some cells of checked rows, in their order. LZ4 is the quickest to write and to read.
COPY (
$rows
) TO $path (FORMAT parquet, COMPRESSION lz4_raw, WRITE_BLOOM_FILTER false, USE_TMP_FILE false)
