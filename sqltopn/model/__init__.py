"""Define what users ask for and what they get back, for all other packages to share.

Requests (`question.py`, `options.py`, `lookups.py`, `periods.py`) check themselves when they are
made, and parse what users type; `formulas.py` is the parser of measures. Results (`results.py`,
`jobs.py`, `look.py`, `account.py`) word their own notices. `schema.py` defines the kinds of file.

These are more than plain data. A result holds a `Relation`, and may wrap its SQL or load rows into
an engine. Lookups and output paths ask the disk whether a path exists. But nothing here reads an
input or writes a file, and it imports only `runtime` and `errors`.
"""
