-- Rows that are alike become one group. rows: the fields that are read in every row, and the cells
-- that are `kept` as written. early: what those fields give each group. cells: the kept ones again.
SELECT * $cells
FROM (
    SELECT $kept count(*) AS " weight"$early
    FROM (
$rows
    )
    GROUP BY ALL
)
