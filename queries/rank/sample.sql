-- The keys in a sample of blocks. The figures only steer, so DOUBLE will do.
-- spread: a key's weight outside its heaviest block, which is low when the files are sorted by key.
SELECT id, sum(rows) AS rows, sum(total) AS total, sum(mass) AS mass,
    sum(total) - max(total) AS spread, max(largest) AS largest
FROM (
    SELECT hash($keys) AS id, block, count(*) AS rows, sum($weight) AS total,
        sum(abs($weight)) AS mass, max($weight) AS largest
    FROM records
    WHERE $kept
    GROUP BY ALL
)
GROUP BY id
