-- What a sample says of the keys. The figures only steer, so DOUBLE will do.
-- It gives the least number of keys in the whole; whether values are mostly positive; whether the
-- Nth key stands far enough above a typical row for bounds to prove it, by recurring, and whether
-- a `few` values are so heavy that the whole must have many more; and the `most`
-- heaviest keys' hashes.
WITH blocks AS (
    SELECT hash($keys) AS id, block, count(*) AS rows, sum($weight) AS total,
        sum(abs($weight)) AS mass, max($weight) AS largest
    FROM (SELECT *, row_number() OVER () // $block_rows AS block FROM records)
    WHERE $kept
    GROUP BY ALL
),
-- spread: a key's weight outside its heaviest block, which is low when files are sorted by key.
keys AS (
    SELECT id, sum(rows) AS rows, sum(total) AS total, sum(mass) AS mass,
        sum(total) - max(total) AS spread, max(largest) AS largest
    FROM blocks
    GROUP BY id
)
SELECT
    $groups,
    sum(total) > 0.6 * sum(mass),
    max(spread, $n)[$n] >= 10 * sum(mass) / sum(rows),
    max(largest, $few)[$few] >= 50 * sum(mass) / sum(rows),
    arg_max(id, total, $most)
FROM keys
