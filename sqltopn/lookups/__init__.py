"""Columns from another file."""
