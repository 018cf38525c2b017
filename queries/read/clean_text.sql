-- A cell as a key: trimmed of all white space, in NFC, and NULL if nothing is left.
-- Matching is much cheaper than replacing. trim() leaves tabs and BOMs; nfc_normalize() stops at NUL.
CASE
    WHEN regexp_full_match(trim($cell), '[^\x00$space]([^\x00]*[^\x00$space])?') THEN nfc_normalize(trim($cell))
    WHEN contains($cell, chr(0)) THEN regexp_replace($cell, '^[$space]+|[$space]+$$', '', 'g')
    ELSE nullif(nfc_normalize(regexp_replace($cell, '^[$space]+|[$space]+$$', '', 'g')), '') END
