-- A cell as an exact number. A bare cast would round 1.5 and accept 0x10.
-- simple: digits and the decimal mark. pattern: also padding, thousands and exponents.
CASE
$shortcuts    WHEN regexp_full_match($cell, $simple) THEN CAST($with_point AS $type)
    WHEN regexp_full_match($cell, $pattern)
        THEN CAST(replace(regexp_replace($cell, '[^-+0-9eE$mark]', '', 'g'), ',', '.') AS $type)
    WHEN $cell IS NULL OR regexp_full_match($cell, $blank) THEN $when_blank
    ELSE $when_bad END
