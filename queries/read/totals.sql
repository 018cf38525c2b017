-- For each of some columns: the first and last row with a value; the sum, number, least and greatest of its
-- values in rows with no label; and each labelled row, with the sum and number of those above it.
WITH cells AS (
    SELECT row, coalesce($is_labelled, false) AS labelled,
        unnest([$values]) AS value, unnest(range($count)) AS position
    FROM ($rows)
),
running AS (
    SELECT *, coalesce(sum(value) FILTER (NOT labelled) OVER above, 0) AS sum_above,
        count(value) FILTER (NOT labelled) OVER above AS values_above
    FROM cells
    WINDOW above AS (PARTITION BY position ORDER BY row ROWS UNBOUNDED PRECEDING)
)
SELECT min(row) FILTER (value IS NOT NULL), max(row) FILTER (value IS NOT NULL),
    max_by(sum_above, row), max(values_above),
    min(value) FILTER (NOT labelled), max(value) FILTER (NOT labelled),
    list((row, value, sum_above, values_above) ORDER BY row) FILTER (labelled)
FROM running
GROUP BY position
