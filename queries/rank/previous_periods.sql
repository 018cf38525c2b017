-- The result of shown_periods.sql, and each partial result again as an `earlier` one for the time
-- one step later. A step has nothing before it unless the timeline starts before it does.
WITH periods AS ($shown)
SELECT *, false AS earlier, coalesce(timeline_start < $step_start, false) AS has_previous
FROM periods
UNION ALL
SELECT * REPLACE ($replaced), true, true
FROM periods
WHERE matches AND period + $step BETWEEN first_shown AND timeline_end
