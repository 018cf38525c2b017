-- The first shown key that has several numbers among its `cells`, if those are a column of numbers:
-- most cells are, and no other has a digit, as a code or a date would.
WITH cells AS (
    SELECT $keys, seen.item AS cell, seen.times,
        regexp_full_match(cell, $number) AND NOT regexp_matches(cell, '^0[0-9]') AS is_number
    FROM $placed, unnest($cells) AS counts(seen)
    WHERE $shown AND NOT regexp_full_match(seen.item, $missing)
)
SELECT $keys FROM cells
WHERE is_number AND (
    SELECT 2 * sum(times) FILTER (is_number) > sum(times)
        AND bool_and(is_number OR NOT regexp_matches(cell, '[0-9]'))
    FROM cells
)
GROUP BY $keys
HAVING min($in_one_spelling) <> max($in_one_spelling)
ORDER BY ALL
LIMIT 1
