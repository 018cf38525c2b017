"""Work out how a file is laid out, from a few of its lines.

`opening` reads the first lines, and asks `dialects` for the separator and `headers` for the names.
`ending` finds the footers, and `tables` any further table. All of them tell data from names with
the tests in `cells`.
"""
