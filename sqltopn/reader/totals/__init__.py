"""A report's rows of totals are no data. `values/labels.py` tells which files may have any."""
