"""Answer a question as a map-reduce job, and compare the answers of several strategies.

`strategies.map_reduce` runs one job, and `compare.compare` holds several against the exact
ranking. Both first map the splits (`mapping.py`), which gives a `Job`. Each strategy is a
`Method` that takes such a job through its own rounds of tasks, and a `Runner` decides where those
run.

The package reads input only through the reader, apart from `article/`, and builds its SQL from a
ranking's `Plan`. It writes only scratch files, and prints nothing. Only `cluster.py` imports Dask.
"""
