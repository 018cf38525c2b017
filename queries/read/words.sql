-- The words or n-grams of texts, in order. kept: the other columns of `texts` that go with them.
-- pattern: one word or, for n-grams, as many as only white space separates.
-- spelled, phrase: that match in its one spelling, and then in its case, as a list for n-grams.
-- words: a column for each word of the n-gram. wanted: whether none is a stop word.
SELECT $kept, $joined AS cell_1
FROM (SELECT $kept, $words
    FROM (SELECT $kept, $phrase AS phrase
        FROM (SELECT $kept, $spelled AS phrase
            FROM (SELECT $kept, unnest(regexp_extract_all(text, $pattern)) AS phrase FROM (
$texts
)))))
WHERE $wanted
