-- For rows `start` to `end`: a seeded draw, and one of `keys` keys.
-- popularity: an expression of `share`, uniform in [0, 1), for the key's rank from 0.
-- Multiplying by a prime spreads the popular keys among the ids.
SELECT draw, CAST(least(CAST(floor($popularity) AS BIGINT), $keys - 1) * 2147483647 + $offset AS BIGINT) % $keys AS key
FROM (
    SELECT draw, hash(draw) / 18446744073709551616.0::DOUBLE AS share
    FROM (SELECT hash(xor(hash(row), $salt::UBIGINT)) >> 1 AS draw FROM range($start, $end) AS rows(row))
)
