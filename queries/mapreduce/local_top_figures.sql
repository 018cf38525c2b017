-- The last value that a split has sent, the one with the share `below` under it, and its lowest.
SELECT (SELECT min(coalesce(value, 0)) FROM $sent),
    quantile_disc(coalesce(value, 0), $below), min(value)
FROM $partials
