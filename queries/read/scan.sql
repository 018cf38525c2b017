-- The checked values of files that share a layout.
-- cells: what their format reads. guard: true for a row that counts; it may also fail the scan.
SELECT $columns
FROM (
$cells
)
WHERE $guard
