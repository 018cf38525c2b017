-- Rows read, those that --where kept, the total of their values, and the records that make it.
-- counted: partial results for every row. summed: the same, but for each item under --split.
SELECT *
FROM (SELECT coalesce(sum(rows), 0), coalesce(sum(rows) FILTER ($kept), 0) FROM $counted WHERE $side),
    (SELECT $total, coalesce(sum(rows), 0) FROM $summed WHERE $side AND $kept)
