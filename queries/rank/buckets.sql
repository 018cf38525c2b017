-- Exact partial results for the keys of hot buckets, and one line for each cold bucket.
-- hot: a bit for each bucket. ceiling: no key in the line can have more. floor: some key has this.
SELECT $groups, bucket, hot, count(*) AS rows, $states, $ceiling AS ceiling, $floor AS floor
FROM (
    SELECT *, get_bit($hot::BIT, bucket) = 1 AS hot
    FROM (SELECT *, CAST(hash($keys) & $mask AS INTEGER) AS bucket FROM records)
)
WHERE $wanted
GROUP BY ALL
