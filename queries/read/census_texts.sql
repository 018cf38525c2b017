-- Each different shape of text in some columns, with its number of cells, to be judged only once.
-- cells: `file`, and a column of text for each position. clean: `text` without its padding.
-- shape: a text that is judged just as the `example` is, and that many other cells share.
SELECT file, position, $shape AS cell, min(example) AS example, sum(cells) AS cells
FROM (
    SELECT file, position, $clean AS example, count(*) AS cells
    FROM ($cells) UNPIVOT (text FOR position IN (* EXCLUDE (file)))
    GROUP BY file, position, text
) AS texts
WHERE texts.example IS NOT NULL
GROUP BY file, position, cell
