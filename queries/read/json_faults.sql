-- The number of each bad record in a file of JSON Lines, and what is wrong with it.
FROM (
    SELECT row_number() OVER (), CASE
        WHEN json IS NULL THEN 'not valid JSON'
        WHEN NOT starts_with(json, '{') THEN 'not a JSON object'
        WHEN len(json_keys(json)) > list_unique(json_keys(json)) THEN 'a field is given twice'
        END AS reason
    FROM read_json_objects($file, ignore_errors = true)
)
WHERE reason IS NOT NULL
