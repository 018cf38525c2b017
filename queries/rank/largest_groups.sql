-- The leaders of the N groups with the largest values. The group's key breaks a tie.
SELECT *, dense_rank() OVER (ORDER BY group_value DESC NULLS LAST, $group_order) AS group_position
FROM $leaders
QUALIFY group_position <= $n
