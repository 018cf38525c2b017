-- The rows and the total that the ranked keys hold, and the number of cuts inside a tie.
SELECT coalesce(sum(rows) FILTER ($shown), 0), $total, count(*) FILTER (rank <= $n AND NOT ($shown))
FROM $placed
