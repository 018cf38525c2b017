-- The lines of a log that are no rows. lines: each one's number and text. wanted: which of them.
SELECT number, text
FROM ($lines)
WHERE CASE WHEN $fits THEN false ELSE $wanted END
