-- Whether any period has rows on both sides of --against, and the first and last of each side.
SELECT bool_or(is_now AND is_earlier),
    min(key) FILTER (is_now), max(key) FILTER (is_now),
    min(key) FILTER (is_earlier), max(key) FILTER (is_earlier)
FROM (
    SELECT $key AS key, bool_or(NOT earlier) AS is_now, bool_or(earlier) AS is_earlier
    FROM $partials
    WHERE $kept AND $key IS NOT NULL
    GROUP BY ALL
)
