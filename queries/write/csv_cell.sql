-- Text as an RFC 4180 field. special: a pattern for the text that needs quotes.
CASE WHEN regexp_matches($text, $special) THEN '"' || replace($text, '"', '""') || '"' ELSE $text END
