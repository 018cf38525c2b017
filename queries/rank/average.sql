-- value / known, rounded half away from zero, in integers because DuckDB divides as DOUBLE.
-- units: abs(value) without its decimal mark. shift: a power of ten. unit: 1 in the last place.
CAST(sign(value) * (
    $units // nullif(known, 0) * $shift
    + ($units % nullif(known, 0) * $shift * 2 + known) // (2 * nullif(known, 0))
) AS DECIMAL(38, 0)) * $unit
