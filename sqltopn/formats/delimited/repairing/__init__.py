"""Make sure that DuckDB reads a file's rows as the careful reader would.

Every file gets the `survey`, which only looks. `mending` follows if that or a scan finds a fault.
"""
