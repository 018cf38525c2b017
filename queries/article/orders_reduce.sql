-- The order job's shuffle and reducer. The merge takes the smallest head key, although records
-- come in count order; only adjacent equal keys are summed; and equal counts are dropped again.
WITH heads AS (
    SELECT key_1, value, file_index AS split,
        max(key_1) OVER (PARTITION BY file_index ORDER BY value DESC) AS head
    FROM $partitions
),
merged AS (
    SELECT key_1, value, row_number() OVER arrival AS arrived,
        key_1 IS DISTINCT FROM lag(key_1) OVER arrival AS starts_run
    FROM heads
    WINDOW arrival AS (ORDER BY head, split, value DESC)
),
runs AS (
    SELECT key_1, run, CAST(sum(value) AS BIGINT) AS value
    FROM (SELECT *, count(*) FILTER (starts_run) OVER (ORDER BY arrived) AS run FROM merged)
    GROUP BY ALL
)
SELECT arg_min(key_1, run) AS key_1, value AS rows, value FROM runs
GROUP BY value
ORDER BY value DESC
LIMIT $n
