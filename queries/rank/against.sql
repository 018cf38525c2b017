-- Each key's total beside its earlier one. totals: of both sides, told apart by `earlier`.
-- A key that one side lacks has 0 there, and no rank. join: FULL keeps the keys that are gone.
WITH sides AS ($totals),
before AS (
    SELECT *, if(rows >= $min_rows,
        rank() OVER ($partition ORDER BY rows < $min_rows, $order), NULL) AS previous_rank
    FROM sides
    WHERE earlier
)
SELECT $keys, coalesce(now.rows, 0) AS rows, coalesce(before.rows, 0) AS earlier_rows,
    if(now.rows IS NULL, 0, now.value) AS value,
    if(before.rows IS NULL, 0, before.value) AS previous,
    coalesce(now.value, 0) - coalesce(before.value, 0) AS change, previous_rank$extras
FROM (FROM sides WHERE NOT earlier) AS now
$join JOIN before ON $same_key
