-- Each different shape of text in some columns, with its number of cells, to be judged only once.
-- counts: as from count_texts.sql. clean: `text` without its padding.
-- shape: a text that is judged just as the `example` is, and that many other cells share.
-- A shape's `weight` is how many times its own number the cells add up to.
WITH texts AS (SELECT file, position, $clean AS example, cells FROM ($counts)),
shaped AS (SELECT *, $shape AS cell FROM texts WHERE example IS NOT NULL)
SELECT file, position, cell, min(example) AS example, sum(cells) AS cells,
    sum(cells * CASE WHEN cell = example OR contains(cell, ':') OR strlen(example) >= 20 THEN 1 ELSE
        CAST(regexp_replace(example, '[^0-9]', '', 'g') AS DOUBLE)
        / CAST(regexp_replace(cell, '[^0-9]', '', 'g') AS DOUBLE) END) AS weight
FROM shaped
GROUP BY file, position, cell
