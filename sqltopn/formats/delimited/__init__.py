"""Text with one row a line and separators between its cells: CSV, TSV and word lists."""
