"""--lookup: add to each row the columns of another file's row that has the same key.

This is a layer above the reader, which knows nothing of it. A lookup has a reader of its own, so
its types come from its own rows and its faults name its own lines.

- `files` finds the lookups' files, and `columns` describes them and chooses keys and names.
- `dataset` has the result, a `JoinedDataset`, which questions are planned on.
- `reading` wraps the reader and its scan, so that the rows come with their looked-up fields.
- `rows` reads a lookup, `joins` has the SQL, and `standalone` spells that out for --show-sql.

It reads files only through the reader, and writes only to the engine's scratch folder.
"""
