-- Words to complete, with their sort and whether a name must be quoted to be spelled like them.
SELECT keyword_name AS word, 'keyword' AS sort, keyword_category <> 'unreserved' AS reserved
FROM duckdb_keywords()
UNION
SELECT function_name, 'function', false FROM duckdb_functions()
WHERE regexp_full_match(function_name, '[a-z]\w*') AND NOT starts_with(function_name, 'icu_')
ORDER BY reserved DESC, strlen(word), word
