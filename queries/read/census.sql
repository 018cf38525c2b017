-- For each file and column: the names of each sort and its traits, how many cells have them, how
-- many digits their numbers have before and after the mark, a bound on their sum, and an example.
-- core: the digits of a `cell` that looks like an amount. with_*: that core as SQL spells it.
WITH amounts AS (
    SELECT *, $number_sort AS number_sort FROM (SELECT *, $core AS core FROM $texts)
),
sorted AS (
    SELECT *, coalesce(number_sort, $other_sort) AS sort,
        if(number_sort IS NULL, NULL, nullif($unit, '')) AS unit,
        lower(CASE WHEN ends_with(number_sort, ',') THEN $with_comma
            WHEN number_sort IS NOT NULL THEN $with_point END) AS number
    FROM amounts
),
measured AS (
    SELECT *, string_split(split_part(number, 'e', 1), '.') AS halves,
        coalesce(TRY_CAST(split_part(number, 'e', 2) AS INTEGER), 0) - if(unit = '%', 2, 0) AS shift,
        CASE WHEN number IS NOT NULL THEN $number_traits
            WHEN starts_with(sort, 'date') THEN $date_traits END AS traits
    FROM sorted
)
SELECT file, position, list_concat([sort, '+unit ' || unit], traits), sum(cells),
    greatest(0, max(strlen(ltrim(halves[1], '0')) + shift)),
    greatest(0, max(strlen(rtrim(coalesce(halves[2], ''), '0')) - shift)),
    coalesce(sum(weight * TRY_CAST(number AS DOUBLE) * if(sort LIKE '%two ways%', 1000, 1)), 0),
    min(example)
FROM measured
GROUP BY ALL
ORDER BY ALL
