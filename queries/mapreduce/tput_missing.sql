-- Round 3: this split's partial results for the candidates that it has not reported.
SELECT mine.* FROM $partials AS mine
SEMI JOIN (SELECT * FROM $request WHERE NOT list_contains(reporters, $split)) AS theirs
    ON $same_key
