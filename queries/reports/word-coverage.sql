-- How many of the commonest words cover 50, 90 and 99% of the corpus.
WITH running AS (
    SELECT row_number() OVER commonest AS position, sum(sum(count)) OVER commonest AS covered,
        sum(sum(count)) OVER () AS corpus
    FROM words
    GROUP BY word
    WINDOW commonest AS (ORDER BY sum(count) DESC, word)
)
SELECT percent, min(position) FILTER (100 * covered >= percent * corpus) AS words, count(*) AS of_words
FROM running, unnest([50, 90, 99]) AS targets(percent)
GROUP BY percent
ORDER BY percent
