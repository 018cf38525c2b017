-- One record for each row: its keys, its value, and whether --where keeps it.
-- The filter is a column and not a WHERE, so that it cannot hide a row from the reader's checks.
SELECT $columns FROM input
