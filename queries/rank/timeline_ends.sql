-- The earliest and the latest date of each side that has dates, and whether any lies inside its
-- period. Earlier files have a timeline only if the others have one.
SELECT CAST(CAST(earliest AS TIMESTAMP) AS VARCHAR), CAST(CAST(latest AS TIMESTAMP) AS VARCHAR),
    has_inner_dates
FROM (
    SELECT $side AS side, min($earliest) AS earliest, max($latest) AS latest,
        max($has_inner_dates) AS has_inner_dates
    FROM $partials
    GROUP BY side
)
WHERE latest IS NOT NULL
QUALIFY bool_or(NOT side) OVER ()
ORDER BY side
