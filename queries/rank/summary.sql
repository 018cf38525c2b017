-- Rows read, rows that --where kept, and the total of their values.
SELECT coalesce(sum(rows), 0), coalesce(sum(rows) FILTER ($kept), 0), $total FROM $source
