-- Each row of the source, once for each row of the sketch, with the number of its key's counter.
SELECT * EXCLUDE (sketch_row),
    sketch_row * $width + hash(xor(hash($keys), sketch_row)) % $width AS slot
FROM (SELECT *, unnest(CAST(range($depth) AS UBIGINT[])) AS sketch_row FROM $source)
