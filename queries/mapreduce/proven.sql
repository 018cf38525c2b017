-- Whether the bounds show that local-top is exact, given that some split held keys back:
-- each ranked value is complete, and no other key, sent or not, can reach the Nth.
WITH nth AS (SELECT any_value(value) FILTER (position = $n) AS least FROM placed)
SELECT coalesce(bool_and(coalesce(
    $error_bound < least AND (upper = value OR (NOT ($shown) AND upper < least)), false)), false)
FROM placed, nth
