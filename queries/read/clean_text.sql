-- A cell as a key: trimmed of all white space, in NFC, and NULL if nothing is left.
-- Matching is much cheaper than replacing, and trim() alone leaves tabs and BOMs.
nfc_normalize(CASE
    WHEN regexp_full_match(trim($cell), '(?s)[^$space](.*[^$space])?') THEN trim($cell)
    ELSE nullif(regexp_replace($cell, '^[$space]+|[$space]+$$', '', 'g'), '') END)
