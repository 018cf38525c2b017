-- The start and the end of the timeline of each side that has dates, and how fine its dates
-- are, and whether a condition cut rows off its start and its end.
-- Earlier files have a timeline only if the others have one.
-- If the files go on past an end, and no condition cuts a row off its period, that period is whole.
-- Partial results without a period are those of a sample's old ones, or have no dates to cut.
WITH sides AS (
    SELECT $side AS side, CAST(min($earliest) AS TIMESTAMP) AS earliest,
        CAST(max($latest) AS TIMESTAMP) AS latest, max($fineness) AS fineness,
        list(DISTINCT coalesce(CAST(period AS TIMESTAMP), '-infinity')) FILTER ($is_cut) AS cut
    FROM $partials
    GROUP BY side
)
SELECT
    CAST(if(list_min(cut) < first AND first NOT IN cut, first, earliest) AS VARCHAR),
    CAST(if(list_max(cut) > last AND last NOT IN cut,
        last + INTERVAL 1 $period - INTERVAL 1 second, latest) AS VARCHAR),
    fineness, coalesce(list_min(cut) <= first, false), coalesce(list_max(cut) >= last, false)
FROM (
    SELECT *, date_trunc('$period', earliest) AS first, date_trunc('$period', latest) AS last
    FROM sides
)
WHERE latest IS NOT NULL
QUALIFY bool_or(NOT side) OVER ()
ORDER BY side
