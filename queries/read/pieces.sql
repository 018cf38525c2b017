-- Each different piece of text between spaces, and how often it comes. Few differ, so the
-- pattern for words then has little to search. files: file_index, if that is to be kept.
SELECT $files AS file_index, text, count(*) AS weight
FROM (SELECT file_index, unnest(string_split(text, ' ')) AS text FROM (
$texts
))
GROUP BY ALL
