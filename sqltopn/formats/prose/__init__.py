"""Running text, whose rows are its words or n-grams.

`words.py` has the SQL that finds them. DuckDB is fed the text in blocks (`blocks.py`), in which
Chinese has been given spaces (`chinese.py`). `part.py` puts these together as a format.
"""
