-- The same as count.sql, with one hash table in place of one for each column. That is a little
-- slower for a few columns, and far quicker and smaller for many.
-- positions: the list of the numbers of the `cells`. Rows are counted by a first cell that is never NULL.
SELECT file, position, text, count(*) AS cells, $kept AS kept
FROM (
    SELECT file, kept, unnest([NULL] || $positions) AS position, unnest(['', $cells]) AS text
    FROM ($rows)
)
WHERE text IS NOT NULL
GROUP BY file, position, text
