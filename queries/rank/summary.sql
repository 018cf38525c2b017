-- For each value of `by`: the number of partial results that --where keeps, the rows read, those
-- that it keeps, the total of their values, and the records that make it. lacking: a list with the
-- number of rows that it left out for a missing value, for each of its columns.
-- counted: partial results for every row. summed: the same, but for each item under --split.
SELECT side, coalesce(results, 0), rows, coalesce(matched, 0), total, coalesce(records, 0), lacking
FROM (
    SELECT CAST($by AS INTEGER) AS side, sum(rows) AS rows, sum(rows) FILTER ($kept) AS matched,
        $lacking AS lacking
    FROM $counted
    GROUP BY side
)
LEFT JOIN (
    SELECT CAST($by AS INTEGER) AS side, $total AS total, sum(rows) AS records, count(*) AS results
    FROM $summed
    WHERE $kept
    GROUP BY side
) USING (side)
