"""Text with one row a line and separators between its cells: CSV, TSV and word lists.

`part` is the format. It stands on two packages:

- `describing` works out a file's `Layout` and columns from its first and last lines.
- `repairing` surveys all of its bytes, and copies the good rows if DuckDB cannot read them.

Both read bytes in three ways, from the slowest to the fastest: `records` splits them into cells,
`tidy` matches whole rows, and `quotes` finds only the quoted fields.
"""
