"""--lookup: add to each row the columns of another file's row that has the same key.

This is a layer above the reader, which knows nothing of it. A lookup has a reader of its own, so
its types come from its own rows and its faults name its own lines.

It reads files only through the reader, and writes only to the engine's scratch folder. Other
packages import only these modules:

    files       `find_lookups`: the lookups' files, and the options that they are read by
    columns     `describe_with_lookups`: the keys, and the names of the added columns
    dataset     its result, the `JoinedDataset`, on which questions are planned
    reading     `JoinedReader`, whose scan wraps the plain one and adds the looked-up fields
    standalone  the same rows as SQL for plain DuckDB, for --show-sql

`rows` reads a lookup, and `joins` has the SQL. Jobs and --show-sql also call these, since they read
the lookups outside any scan.
"""
