-- Equal values share a rank; the key settles the position.
SELECT *,
    rank() OVER ($partition ORDER BY $value_order) AS rank,
    row_number() OVER ($partition ORDER BY $order) AS position
FROM $leaders
