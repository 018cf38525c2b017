-- The rows that bear on a report's totals: those with a label, the first and the last ones.
-- For each column of numbers, each has its amount, and the sum and count of the unlabelled amounts down to it.
WITH cells AS (
    SELECT *, $label AS label, [$amounts] AS amounts
    FROM (SELECT *, $read FROM ($rows))
),
running AS MATERIALIZED (
    SELECT *, [$sums] AS sums, [$counts] AS counts
    FROM cells
    WINDOW above AS (ROWS UNBOUNDED PRECEDING)
),
marked AS (
    FROM running
    WHERE label IS NOT NULL OR row = (SELECT min(row) FROM running)
        OR row IN (SELECT row FROM running ORDER BY row DESC LIMIT $last_rows)
),
-- Those whose amount is the sum of some rows right above them, wherever these start.
ending_a_run AS (
    SELECT total.row, min(start.row) AS run_after
    FROM (
        SELECT row, unnest(range($width)) AS position, unnest(sums) AS sum, unnest(amounts) AS amount
        FROM marked
        WHERE label IS NOT NULL
    ) AS total
    JOIN (SELECT row, unnest(range($width)) AS position, unnest(sums) AS sum FROM running) AS start
        ON start.position = total.position
        AND round(start.sum, 4) = round(total.sum - total.amount, 4)
        AND start.row < total.row
    WHERE total.amount <> 0
    GROUP BY ALL
)
SELECT row, label, $texts, amounts, sums, counts, run_after, row = (SELECT min(row) FROM running)
FROM marked LEFT JOIN ending_a_run USING (row)
ORDER BY row
