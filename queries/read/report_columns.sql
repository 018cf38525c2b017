-- For each column of each report, lists with a figure for each block of report_rows.sql.
-- A column has the decimal mark that reads more of its cells. has_commas, a list, settles a tie.
WITH counted AS (
    SELECT file_index, block, position, cell, count(*) AS cells
    FROM (SELECT *, unnest(range($width)) AS position, unnest(cells) AS cell FROM $rows)
    WHERE block IS NOT NULL
    GROUP BY ALL
),
read_both_ways AS (
    SELECT *, $with_point AS with_point, $with_comma AS with_comma, $is_missing AS is_missing
    FROM counted
),
marks AS (
    SELECT file_index, position,
        count(with_comma) + CAST($has_commas[position + 1] AS INTEGER) > count(with_point) AS has_commas
    FROM read_both_ways
    GROUP BY file_index, position
),
figures AS (
    SELECT file_index, position, block,
        sum(amount * cells) AS sum,
        sum(if(amount <> 0, cells, 0)) AS nonzero,
        coalesce(max(abs(amount)), 0) AS largest,
        sum(if(is_missing, cells, 0)) AS missing,
        sum(if(is_missing OR amount IS NOT NULL OR $is_figure_or_label, 0, cells)) AS texts
    FROM (SELECT *, if(has_commas, with_comma, with_point) AS amount FROM read_both_ways JOIN marks USING (file_index, position))
    GROUP BY ALL
)
SELECT file_index,
    [block.sum FOR block IN blocks],
    [block.nonzero::BIGINT FOR block IN blocks],
    [block.largest FOR block IN blocks],
    [block.missing::BIGINT FOR block IN blocks],
    [block.texts::BIGINT FOR block IN blocks]
FROM (
    SELECT file_index, position, list({sum: sum, nonzero: nonzero, largest: largest, missing: missing, texts: texts} ORDER BY block) AS blocks
    FROM figures
    GROUP BY file_index, position
)
ORDER BY file_index, position
