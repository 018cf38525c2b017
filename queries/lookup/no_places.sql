-- An empty table for places.sql.
SELECT '' AS key, '' AS written, 0 AS part, 0::BIGINT AS row, '' AS text, []::VARCHAR[] AS cells
WHERE false
