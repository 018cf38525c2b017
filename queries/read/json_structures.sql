-- Each different shape of a JSON file's records. file: its path, with the options for reading it.
-- It fails on a record that is no object, as on one that is broken.
SELECT DISTINCT if(starts_with(json, '{'), json_structure(json), error('a record is no object'))
FROM read_json_objects($file)
ORDER BY ALL
