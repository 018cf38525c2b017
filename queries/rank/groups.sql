-- Each key's total, beside the value that its --per group has over all its rows.
SELECT mine.*, theirs.value AS group_value
FROM ($totals) AS mine
LEFT JOIN ($groups) AS theirs ON $same_group
