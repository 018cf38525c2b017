-- Each different text in some columns, with its number of cells, so that it is judged only once.
-- cells: `file`, and a column of text for each position. clean: `text` without its padding.
FROM (
    SELECT file, position, $clean AS cell, count(*) AS cells
    FROM ($cells) UNPIVOT (text FOR position IN (* EXCLUDE (file)))
    GROUP BY file, position, text
)
WHERE cell IS NOT NULL
