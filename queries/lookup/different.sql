-- The first two different rows of the first key that has such, and the number of those keys.
WITH versions AS (
    FROM $found QUALIFY row_number() OVER (PARTITION BY key, cells ORDER BY part, row) = 1
),
clashing AS (
    SELECT *, min((part, row)) OVER (PARTITION BY key) AS first
    FROM versions QUALIFY count(*) OVER (PARTITION BY key) > 1
)
SELECT written, (SELECT count(DISTINCT key) FROM clashing), part, row, text
FROM clashing
ORDER BY first, part, row
LIMIT 2
