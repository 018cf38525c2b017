-- The top N, and one more to show whether the cut falls inside a tie.
SELECT * FROM $totals
ORDER BY $order
LIMIT $n + 1
