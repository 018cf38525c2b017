-- A split's partial results for the keys of a request, but for those that it has `sent` before.
SELECT mine.* FROM $partials AS mine
SEMI JOIN (FROM $request EXCEPT ALL SELECT $keys FROM $sent) AS theirs ON $same_key
