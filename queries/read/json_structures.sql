-- Each different shape of a JSON file's records. file: its path, with the options for reading it.
-- known: a pattern for the records that need no look, since they have nothing new.
-- limit: a clause, if only the first records are wanted.
-- It fails on any record that json_faults.sql would list, as the fields of those are no columns.
SELECT DISTINCT CASE
    WHEN NOT starts_with(json, '{') THEN error('a record is no object')
    WHEN len(json_keys(json)) > list_unique(json_keys(json)) THEN error('a field is given twice')
    ELSE json_structure(json)
    END
FROM (FROM read_json_objects($file) $limit)
WHERE NOT regexp_full_match(json, $known)
ORDER BY ALL
