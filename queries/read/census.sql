-- For each file and column: each category with its traits, the number of cells that have them, how
-- many digits their numbers have before and after the mark, a bound on their sum, an example,
-- and the template that they share, if any.
-- core: the digits of a `cell` that looks like an amount. with_*: that core as SQL spells it.
WITH amounts AS (
    SELECT *, $number_category AS number_category FROM (SELECT *, $core AS core FROM $texts)
),
classified AS (
    SELECT *, coalesce(number_category, $other_category) AS category, $template AS template,
        if(number_category IS NULL, NULL, nullif($unit, '')) AS unit,
        lower(CASE WHEN ends_with(number_category, ',') THEN $with_comma
            WHEN number_category IS NOT NULL THEN $with_point END) AS number
    FROM amounts
),
measured AS (
    SELECT *, string_split(split_part(number, 'e', 1), '.') AS halves,
        coalesce(TRY_CAST(split_part(number, 'e', 2) AS INTEGER), 0) - if(unit = '%', 2, 0) AS shift,
        CASE WHEN number IS NOT NULL THEN $number_traits
            WHEN starts_with(category, 'date') THEN $date_traits ELSE $other_traits END AS traits
    FROM classified
)
SELECT file, position, list_concat([category, '+unit ' || unit], traits), sum(cells),
    greatest(0, max(strlen(ltrim(halves[1], '0')) + shift)),
    greatest(0, max(strlen(rtrim(coalesce(halves[2], ''), '0')) - shift)),
    coalesce(sum(weight * TRY_CAST(number AS DOUBLE) * if(category LIKE '%two ways%', 1000, 1)), 0),
    min(example), if(min(template) = max(template), min(template), '')
FROM measured
GROUP BY ALL
ORDER BY ALL
