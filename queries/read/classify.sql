-- What sort of value a cell holds, as a flag of column_types.Seen; 0 if it is empty.
-- digits: the cell through number.sql. unclear: whether --decimal could make it a number.
CASE
    WHEN CAST($whole AS VARCHAR) = $cell THEN $number
    WHEN $cell IS NULL OR regexp_full_match($cell, '$padding') THEN 0
    WHEN regexp_full_match($cell, '$padding\d{4}-\d\d-\d\d$padding')
        AND TRY_CAST($cleaned AS DATE) IS NOT NULL THEN $date
    WHEN regexp_full_match($cell,
            '$padding\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d{1,6}0*)?)?$padding')
        AND TRY_CAST($cleaned AS TIMESTAMP) IS NOT NULL THEN $timestamp
    WHEN regexp_full_match($cell,
            '$padding\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d{1,6}0*)?(Z|[-+]\d\d(:?\d\d)?)$padding')
        AND TRY_CAST($cleaned AS TIMESTAMPTZ) IS NOT NULL THEN $zoned_timestamp
    -- A leading zero marks an id, and a plus before many digits a telephone number.
    WHEN regexp_matches($cell, '^$padding([-+]?0\d|\+[\d ]{8})') THEN $text
    WHEN $digits IS NOT NULL THEN $number
    WHEN $unclear THEN $unclear_number
    ELSE $text END
