"""Paths become checked rows: files -> parts -> cells -> values."""
