-- Whether the sample's Nth key stands far enough above a typical row for bounds to prove it:
-- by recurring, or because a `few` values are so heavy that the whole must have many more.
-- Then that key's share of the sample, and the hashes of the `most` heaviest keys.
SELECT
    sum(total) > 0.6 * sum(mass) AND (
        max(spread, $n)[$n] >= 10 * sum(mass) / sum(rows)
        OR max(largest, $few)[$few] >= 50 * sum(mass) / sum(rows)),
    max(spread, $n)[$n] / sum(mass),
    arg_max(id, total, $most)
FROM sample
