"""Turn results into text for a terminal, and into files.

`writers/` has a `Writer` for each format, and `destination.py` the place that it writes to. For
people, a result first becomes a `Document` (`documents.py`, or `picture/charts.py`), which
`terminal.py`, `markdown.py`, `page/` and `picture/` each render. Workbooks keep the values
themselves, so they share only the words (`captions.py`, `verdicts.py`) and the places of numbers
(`columns.py`).

The package queries a result's own rows, and never reads input. It writes only to standard output,
standard error, and the files that the user has named. Users' text stays text in every format.
"""
