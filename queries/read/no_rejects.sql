-- The columns of rejects.sql, with no rows.
SELECT '' AS file, 0::BIGINT AS line, '' AS reason, '' AS text WHERE false
