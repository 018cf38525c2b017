-- Where keys stand within one split. wanted: which of them to report.
SELECT * FROM (
    SELECT $keys, value, row_number() OVER (ORDER BY $order) AS position,
        rank() OVER (ORDER BY value DESC NULLS LAST) AS rank
    FROM $partials
) AS mine
WHERE $wanted
