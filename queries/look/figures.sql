-- The figures of some columns, from the `counts` of their texts: filled cells, different values,
-- the range, the n commonest values, and the number of strays with the commonest of them.
-- values: the counts of those columns, each with its `value`, and whether it is a `stray`: a text
-- that is neither a value nor missing. Strays count even if --where leaves them out, as in a ranking.
WITH totals AS (
    SELECT position, value, CASE WHEN stray THEN {file: file, text: text} END AS stray,
        CAST(sum(cells) AS BIGINT) AS cells, CAST(sum(kept) AS BIGINT) AS kept
    FROM ($values)
    GROUP BY ALL
),
marked AS (SELECT *, value IS NOT NULL AND kept > 0 AS shown FROM totals)
SELECT position, coalesce(sum(kept) FILTER (shown), 0), count(*) FILTER (shown),
    min(value) FILTER (shown), max(value) FILTER (shown),
    min_by((value, kept), (-kept, value), $n) FILTER (shown),
    coalesce(sum(cells) FILTER (stray IS NOT NULL), 0),
    min_by(stray, (-cells, stray.text, stray.file)) FILTER (stray IS NOT NULL)
FROM marked
GROUP BY position
