-- Some periods beside a timeline from `earliest` to `latest`: their first and last date, the keys
-- of the first and the last, whether the timeline ends before they do, how many ticks of them it
-- covers, and how many they have. tick: a unit of time, such as day.
SELECT strftime(first, '$format'), strftime(least(last, $latest), '$format'), $first_key, $last_key,
    last_covered < date_trunc('$tick', last),
    greatest(date_diff('$tick', first_covered, last_covered) + 1, 0),
    date_diff('$tick', first, first + $length)
FROM (
    SELECT $start AS first, first + $length - INTERVAL 1 second AS last,
        date_trunc('$tick', greatest(first, $earliest)) AS first_covered,
        date_trunc('$tick', least(last, $latest)) AS last_covered
)
