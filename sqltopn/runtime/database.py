"""DuckDB's compiled module, which runs SQL without the Python package around it.

That package adds a relational API that we do not use, and loading it takes a fifth of a small run.
The module's name is private, so pyproject.toml allows only the releases that it was tried with.
"""

import _duckdb as duckdb

__all__ = ["duckdb"]
