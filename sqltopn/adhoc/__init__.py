"""Run the SQL that users write over their files, and export whole tables.

A `Session` attaches files as views in DuckDB. Before a statement runs, the reader checks the
columns that it will read, so the statement itself runs only once (`tables.py`). The other files
study a statement's text, or list the ready-made reports.

This package reads input only through the reader, and reads scripts of SQL itself. It hands results
back as `Rows`, and prints nothing; but a user's statement may do all that DuckDB allows, except
install extensions.
"""
