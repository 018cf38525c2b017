"""A report's rows of totals are no data. `labels` finds such files, and `rule` judges the rows."""
