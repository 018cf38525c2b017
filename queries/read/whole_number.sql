-- A branch of number.sql: a whole number that reads back the same needs no pattern.
-- whole: the cell cast to BIGINT. plain: the test.
    WHEN $plain THEN CAST($whole AS $type)
