-- The number of the last row, and whether its count is at least the sum of the others.
SELECT max(row), 2 * arg_max(count, row) >= sum(count) AND count(*) > 1 FROM ($rows)
