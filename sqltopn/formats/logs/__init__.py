"""Logs: text in which each line is a row, and DuckDB cuts the fields out of it."""
