-- True for a row of data. A blank row, an empty key or a repeated header gets `fail`.
-- has_data: tests that each show that it is data, the cheapest first.
CASE
    WHEN $has_data THEN true
    ELSE $fail END
