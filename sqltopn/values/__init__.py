"""Decide what type a column has, and write the SQL that turns its cells into values.

A cell is a row's text in one column, as written. A value is that cell read as text, a number or a
date. `census.py` counts a column's cells by category, which gives a profile. From that,
`columns.py` chooses a `ValueType`, whose `convert` is SQL for the values. Every format shares these
rules.

A type is at first guessed from a sample. Its SQL then fails on any cell that would overturn the
guess, and the reader takes a census of the whole column and tries again.

This package builds SQL and runs the census on an engine that it is given. It opens no file, and
prints nothing.
"""
