-- Each candidate's estimate: the smallest of its counters, once the splits' sketches are added.
-- No value has gone into a counter that is NULL, so its keys have none.
WITH counters AS (SELECT slot, sum(value) AS value FROM $sketches GROUP BY slot),
estimates AS (
    SELECT $keys, if(count(value) = $depth, min(value), NULL) AS value
    FROM ($slots) JOIN counters USING (slot)
    GROUP BY ALL
)
SELECT mine.*, theirs.value FROM $candidates AS mine JOIN estimates AS theirs ON $same_key
