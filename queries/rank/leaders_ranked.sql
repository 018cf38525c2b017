-- The same for each --per group, or with every key that ties with the Nth.
-- most: the last position to keep.
SELECT * FROM $totals
QUALIFY rank() OVER ($partition ORDER BY $value_order) <= $n
    AND row_number() OVER ($partition ORDER BY $order) <= $most
