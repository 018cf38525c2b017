"""Turn results into text for a terminal, and into files.

`writers/` has a `Writer` for each format, and `destination.py` the place that it writes to. For
the terminal and the page, a result first becomes a `Document` (`ranking_document.py`,
`comparison_document.py`, `look_document.py`), which `terminal.py` and `page/` each render.
Workbooks and pictures have layouts of their own, and share only the words (`captions.py`,
`verdicts.py`) and the spelling of numbers (`columns.py`).

The package queries a result's own rows, and never reads input. It writes only to standard output,
standard error, and the files that the user has named. Users' text stays text in every format.
"""
