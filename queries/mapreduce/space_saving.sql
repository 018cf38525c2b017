-- The partial results of the keys that approx_top_k picks from a split's records. item: a key as
-- one value. The order is stated, or else threads would each make a sketch of some records.
-- The function passes over a missing key, which can lead a ranking too, so that is added.
SELECT $keys FROM $partials
WHERE $item IS NULL OR $item IN (
    SELECT unnest(approx_top_k($item, $keep ORDER BY file_row_number)) FROM $records
)
