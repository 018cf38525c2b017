-- Number the records from `first` on, and give them in turn to so many splits.
SELECT *, input_row % $splits AS dealt_to
FROM (SELECT *, row_number() OVER () - 1 + $first AS input_row FROM $records)
