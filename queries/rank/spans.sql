-- For each side that has dates: the first and last date of its span, whether its last period is
-- complete, the first and last date of the span before, and its earliest date.
-- Earlier files have a span only if the others have one.
-- step: how near to a period's end the rows must come. Dates without a time stand for whole days.
SELECT strftime($start, '$shown'), strftime(latest, '$shown'),
    date_trunc('$period', latest + INTERVAL 1 $step) > latest
        OR ('$period' = 'day' AND CAST(CAST(latest AS TIMESTAMP) AS TIME) = '00:00'),
    strftime($oldest, '$shown'), strftime($start - INTERVAL 1 second, '$shown'),
    strftime(earliest, '$shown')
FROM (
    SELECT $side AS side, min($earliest) AS earliest, max($latest) AS latest
    FROM $partials
    GROUP BY side
)
WHERE latest IS NOT NULL
QUALIFY bool_or(NOT side) OVER ()
ORDER BY side
