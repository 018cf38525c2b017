-- Round 2: a split's other keys with at least threshold / splits. Multiplying keeps it exact.
SELECT * FROM $partials
WHERE coalesce(value, 0) * $splits >= $threshold
ORDER BY $order
OFFSET $n
