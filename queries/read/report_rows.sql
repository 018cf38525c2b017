-- The rows of some reports that have a number, in blocks. A marked row is a block of its own, and
-- so is each run of other rows. `label` is '' if a row is marked since it has no text.
-- A row with just one cell, and no number, may be a footer. It is in no block.
-- line: a row's cells, each with a line feed after it, so that one pattern can test them all.
WITH lines AS (
    SELECT *, regexp_matches(line, $has_number) AS has_number
    FROM (SELECT file_index, row, [$cells] AS cells, $line AS line FROM ($rows))
),
marked AS (
    SELECT file_index, row, cells, has_number,
        CASE
            WHEN NOT has_number THEN NULL
            WHEN regexp_matches(line, $has_label) THEN list_filter(cells, lambda cell: $is_label)[1]
            WHEN regexp_full_match(line, $has_no_text) AND regexp_matches(line, $has_gap) THEN ''
        END AS label
    FROM lines
    WHERE has_number OR list_count(cells) = 1
)
SELECT file_index, row, cells, label,
    if(has_number, 2 * marked_so_far - CAST(label IS NOT NULL AS INTEGER), NULL) AS block
FROM (SELECT *, count(label) OVER (ROWS UNBOUNDED PRECEDING) AS marked_so_far FROM marked)
