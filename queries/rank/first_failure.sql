-- The first of the numbered rows on which a term fails. failing: that term's name, or else NULL.
FROM (SELECT *, $failing AS " term" FROM ($rows))
WHERE " term" IS NOT NULL
LIMIT 1
