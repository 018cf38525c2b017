-- Note where one part has the `repeated` keys. cells: all columns of its rows but the key.
INSERT INTO $found
SELECT $key, written, $part, " row", " text", [$cells]
FROM ($rows)
WHERE $key IN (FROM $repeated)
