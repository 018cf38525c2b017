-- csv.sql for CRLF files. A blank line at the edge of a buffer leaves its LF in the next cell.
(SELECT file_index, * REPLACE (
    CASE WHEN $first < ' ' THEN nullif(ltrim($first, chr(10)), '') ELSE $first END AS $first)
FROM $scan)
