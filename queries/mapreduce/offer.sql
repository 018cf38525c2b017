-- A split's own top keys.
SELECT * FROM $partials ORDER BY $order LIMIT $keep
