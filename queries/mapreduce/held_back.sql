-- What a split says of its values: the lowest, and the one that a share `below` of them are under.
SELECT min(value), quantile_disc(coalesce(value, 0), $below) FROM $partials
