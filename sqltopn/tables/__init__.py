"""Paths and file layouts become SQL over checked rows."""
