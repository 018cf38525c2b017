-- For each value of `by`: rows read, those that --where kept, the total of their values, the
-- records that make it, and the number of partial results that those are in.
-- counted: partial results for every row. summed: the same, but for each item under --split.
SELECT side, rows, coalesce(matched, 0), total, coalesce(records, 0), coalesce(results, 0)
FROM (
    SELECT CAST($by AS INTEGER) AS side, sum(rows) AS rows, sum(rows) FILTER ($kept) AS matched
    FROM $counted
    GROUP BY side
)
LEFT JOIN (
    SELECT CAST($by AS INTEGER) AS side, $total AS total, sum(rows) AS records, count(*) AS results
    FROM $summed
    WHERE $kept
    GROUP BY side
) USING (side)
