"""--lookup: a second table adds its columns to the rows that have its keys."""
