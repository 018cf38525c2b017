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
        sum(if(is_missing OR amount IS NOT NULL OR $is_figure, 0, cells)) AS texts
    FROM (SELECT *, if(has_commas, with_comma, with_point) AS amount FROM read_both_ways JOIN marks USING (file_index, position))
    GROUP BY ALL
)
SELECT file_index,
    list(sum ORDER BY block),
    list(nonzero::BIGINT ORDER BY block),
    list(largest ORDER BY block),
    list(missing::BIGINT ORDER BY block),
    list(texts::BIGINT ORDER BY block)
FROM figures
GROUP BY file_index, position
ORDER BY file_index, position
