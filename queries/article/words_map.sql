-- The word job's mapper. `value` is NULL where Integer.parseInt would throw.
SELECT line, CASE WHEN len(fields) = 2 THEN fields[1] END AS key_1, fields[2] AS count,
    CASE WHEN regexp_full_match(fields[2], '[-+]?[0-9]+') THEN TRY_CAST(fields[2] AS INTEGER) END AS value
FROM ($lines)
