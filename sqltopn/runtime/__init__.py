"""DuckDB, threads and temporary files: what any work needs, whatever the question.

This package knows nothing of inputs, questions or outputs, and imports only `errors`.
"""
