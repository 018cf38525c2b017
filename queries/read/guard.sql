-- True for a row of data. A blank row, an empty key or a repeated header gets `fail`.
-- below: no column name sorts before it, so ids that do need no pattern.
CASE
    WHEN $cell >= ' 0' AND $cell < $below_after_space THEN true
    WHEN $cell >= '0' AND $cell < $below THEN true
    WHEN $has_data THEN true
    ELSE $fail END
