-- The partial results of every key that can add up to the threshold.
-- Such a key has at least threshold / splits in one split, even if other values are negative.
SELECT mine.* FROM $partials AS mine
SEMI JOIN (SELECT $keys FROM $partials WHERE $is_high) AS theirs
    ON $same_key
