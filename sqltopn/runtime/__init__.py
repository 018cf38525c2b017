"""DuckDB, threads and temporary files: what any work needs, whatever the question."""
