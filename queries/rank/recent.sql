-- Partial results for each period, of which only those from `oldest` on stay kept.
-- start: where the last span starts. earlier: a column that marks those before it, if wanted.
SELECT *$earlier
FROM (
    SELECT * REPLACE (kept AND coalesce(period >= $oldest, false) AS kept), $start AS start
    FROM $partials
)
