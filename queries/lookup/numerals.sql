-- Whether a lookup has keys that are written like 7, like 7.0, and like 7.5.
SELECT EXISTS (FROM $rows WHERE regexp_full_match(written, '-?[0-9]+')),
    count(*) FILTER (regexp_full_match(written, '-?[0-9]+[.]0+')) > 0,
    count(*) FILTER (regexp_matches(written, '^-?[0-9]+[.]0*[1-9]')) > 0
FROM $rows
WHERE contains(written, '.')
