-- Each key's total beside its earlier one. totals: those of both sides, told apart by `earlier`.
-- A key that one side lacks has the value `of_no_rows` there, and no rank.
-- join: FULL keeps the keys that are gone. has_previous: false in a period that has none before it.
WITH sides AS ($totals),
before AS (
    SELECT *, if(rows >= $min_rows,
        rank() OVER ($partition ORDER BY rows < $min_rows, $order), NULL) AS previous_rank
    FROM sides
    WHERE earlier
)
SELECT * REPLACE (if(has_previous, previous, NULL) AS previous),
    if(has_previous, $change, NULL) AS change
FROM (
    SELECT $keys, coalesce(now.rows, 0) AS rows, coalesce(before.rows, 0) AS earlier_rows,
        if(now.rows IS NULL, $of_no_rows, now.value) AS value,
        if(before.rows IS NULL, $of_no_rows, before.value) AS previous, previous_rank,
        $has_previous AS has_previous$extras
    FROM (FROM sides WHERE NOT earlier) AS now
    $join JOIN before ON $same_key
)
