-- The sorts of value in some columns, for each file: how many cells have each, how many digits
-- their numbers have before and after the mark, and an example. Each text is judged only once.
-- cells: `file`, and a column of text for each position. sort, is_code, with_*: of a clean `cell`.
WITH texts AS (
    SELECT file, position, $clean AS cell, count(*) AS cells
    FROM ($cells) UNPIVOT (text FOR position IN (* EXCLUDE (file)))
    GROUP BY file, position, text
),
sorted AS (SELECT *, $sort AS sort FROM texts WHERE cell IS NOT NULL),
numbers AS (
    SELECT *, lower(CASE
        WHEN sort IN ('number ,', 'two ways ,') THEN $with_comma
        WHEN sort IN ('number .', 'two ways .', 'number') THEN $with_point END) AS number
    FROM sorted
),
measured AS (
    SELECT *, string_split(split_part(number, 'e', 1), '.') AS halves,
        coalesce(TRY_CAST(split_part(number, 'e', 2) AS INTEGER), 0) AS exponent
    FROM numbers
)
SELECT file, position, sort, count(*) FILTER (number IS NOT NULL AND $is_code), sum(cells),
    greatest(0, max(strlen(ltrim(halves[1], '+-0')) + exponent)),
    greatest(0, max(strlen(rtrim(coalesce(halves[2], ''), '0')) - exponent)),
    min(cell)
FROM measured
GROUP BY ALL
ORDER BY ALL
