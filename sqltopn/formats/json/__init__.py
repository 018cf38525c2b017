"""JSON Lines, arrays of objects, and objects one after another.

DuckDB parses the records and judges which are valid. Python reads only the first few, to find the
columns (`fields`), and those of a file that has bad ones, to find their lines (`records`).
"""
