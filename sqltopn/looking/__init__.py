"""Take a first look at some files: what each column holds, and what to ask of it.

`run.look` makes one scan, which counts every column's cells as they are written (`counting.py`).
Types and figures then come from those counts, by the reader's own rules (`columns.py`). The other
files put the findings into words, and suggest commands.

The package reads input only through the reader. It writes no file and prints nothing: it returns a
`LookResult`, which is plain data.
"""
