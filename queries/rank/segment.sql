-- Give some pieces of text their new spelling. The parameter is JSON, with the `id` of each row.
UPDATE $pieces SET $key = spaced.text
FROM (SELECT unnest(from_json(?, '[{"id": "BIGINT", "text": "VARCHAR"}]'), recursive := true)) AS spaced
WHERE $pieces.rowid = spaced.id
