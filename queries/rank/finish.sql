-- Each key's final value, from its one partial result.
SELECT $keys, rows, $value AS value FROM partials WHERE $kept
