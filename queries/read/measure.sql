-- One column's [sorts of value, digits before the mark, digits after it].
-- digits: its numbers as SQL spells them, which may have an exponent.
[
    coalesce(bit_or($seen), 0),
    coalesce(max(CASE
        WHEN strlen($digits) <= 18 AND NOT contains(lower($digits), 'e') AND NOT contains($digits, '.')
            THEN strlen($digits)
        ELSE strlen(ltrim(split_part(split_part(lower($digits), 'e', 1), '.', 1), '+-0'))
            + coalesce(TRY_CAST(split_part(lower($digits), 'e', 2) AS INTEGER), 0) END), 0),
    greatest(0, max(CASE
        WHEN contains(lower($digits), 'e')
            THEN strlen(rtrim(split_part(split_part(lower($digits), 'e', 1), '.', 2), '0'))
                - CAST(split_part(lower($digits), 'e', 2) AS INTEGER)
        WHEN contains($digits, '.') THEN strlen(rtrim(split_part($digits, '.', 2), '0')) END))
]
