"""Logs: text in which each line is a row, and DuckDB cuts the fields out of it.

`part.py` reads any log. All that differs between logs is in a `LogFormat` (`base.py`), of which
there are three: `access.py`, `named_fields.py` and `pattern.py`.
"""
