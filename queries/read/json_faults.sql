-- The number of each bad record in a JSON file, and what is wrong with it.
-- file: its path and options. With ignore_errors, a line that is not valid JSON is NULL.
FROM (
    SELECT row_number() OVER (), CASE
        WHEN json IS NULL THEN 'not valid JSON'
        WHEN NOT starts_with(json, '{') THEN 'not a JSON object'
        WHEN len(json_keys(json)) > list_unique(json_keys(json)) THEN 'a field is given twice'
        END AS reason
    FROM read_json_objects($file)
)
WHERE reason IS NOT NULL
