-- A branch of number.sql: a whole number that reads back the same needs no pattern.
    WHEN CAST(TRY_CAST($cell AS BIGINT) AS VARCHAR) = $cell THEN CAST($cell AS $type)
