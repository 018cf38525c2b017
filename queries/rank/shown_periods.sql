-- Partial results for each period, beside the ends of their timeline. Only those that are shown
-- stay kept; `matches` still says whether --where keeps them.
SELECT * REPLACE (kept AND $is_shown AS kept), kept AS matches
FROM (
    SELECT *, $first_shown AS first_shown
    FROM (SELECT *, $earliest AS timeline_start, $latest AS timeline_end FROM $partials)
)
