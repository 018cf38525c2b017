"""Turn files into checked, typed rows for a piece of work, and account for every line.

It asks `stores` for files, `formats` for their parts and `values` for types. It runs queries on the
engine that it is given, and writes only to that engine's scratch folder. It prints nothing, and
knows nothing of questions or lookups. `reader.py` explains how a run goes.

Other packages import only these modules:

    sources   `find_source` and `describe_source`: from paths to a `Source`, and on to a `Dataset`
    dataset   `Dataset`: the parts of the files, and what is known of their columns
    reader    `Reader`: runs the work, and starts it again when a guess was wrong
    scan      `Scan`: what the work gets, with SQL for the rows
    cutting   the order that rows must come in, and the splits of a job
    guessing  samples and censuses, for callers that settle types themselves
"""
