-- What a spreadsheet must know of a column before it is written. text, number: a cell's SQL in
-- either form. is_exact: whether the column holds whole or decimal numbers.
SELECT
    -- A Chinese character has three bytes, and is as wide as two digits.
    coalesce(max((length(text) + strlen(text)) // 2), 0) AS width,
    coalesce(max(length(split_part(text, '.', 1))) FILTER (is_number), 0) AS whole_digits,
    coalesce(max(length(split_part(text, '.', 2))) FILTER (is_number), 0) AS places,
    -- Excel counts a character past U+FFFF as two, which matters only for a very long text.
    coalesce(max(length(regexp_replace(text, '[^\x00-\x{FFFF}]', '..', 'g')))
        FILTER (strlen(text) > 30000), 0) AS longest,
    -- The numbers that have too many digits, and must be text.
    count(text) FILTER ($is_exact AND NOT is_number) AS too_long
FROM (SELECT $text AS text, $is_exact AND $number IS NOT NULL AS is_number FROM ($rows))
