-- The smallest --keep at which local-top is right. With negative values a larger one can be wrong
-- again, so list the spans of --keep over which some key spoils the ranking, and find the first gap.
WITH steps AS (
    SELECT $keys, position, sum(value) AS value FROM $positions GROUP BY ALL
),
spans AS (
    SELECT $keys, position AS since, lead(position, 1, 1::BIGINT << 62) OVER growing AS until,
        sum(value) OVER growing AS value, row_number() OVER growing = 1 AS first_sent
    FROM steps
    WINDOW growing AS (PARTITION BY $keys ORDER BY position)
),
judged AS (
    SELECT mine.*, theirs.position IS NOT NULL AS ranked, theirs.value AS truth
    FROM spans AS mine LEFT JOIN $exact AS theirs ON $same_key
),
last AS (SELECT * FROM $exact ORDER BY position DESC LIMIT 1),
spoiled AS (
    SELECT 0 AS since, 1 AS until
    UNION ALL SELECT 0, since FROM judged WHERE ranked AND first_sent
    UNION ALL SELECT since, until FROM judged WHERE ranked AND value IS DISTINCT FROM truth
    UNION ALL SELECT since, until FROM judged AS mine, last AS theirs WHERE NOT ranked AND $beats
),
covered AS (
    SELECT max(until) OVER ordered AS until, lead(since) OVER ordered AS next_since
    FROM spoiled
    WINDOW ordered AS (ORDER BY since, until ROWS UNBOUNDED PRECEDING)
)
SELECT min(until) FROM covered WHERE next_since IS NULL OR next_since > until
