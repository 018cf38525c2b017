-- The records and bytes that a stage received: its keys' UTF-8, and 8 for each number.
SELECT count(*), coalesce(sum($bytes), 0) FROM $parcels
