-- Each different text in each file and column, with its number of cells.
-- cells: `file`, and a column of text for each position.
SELECT file, position, text, count(*) AS cells
FROM ($cells) UNPIVOT (text FOR position IN (* EXCLUDE (file)))
GROUP BY file, position, text
