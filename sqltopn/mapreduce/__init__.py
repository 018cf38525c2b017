"""Answer a question as a map-reduce job, and compare the answers of several strategies.

`strategies.map_reduce` runs one job, and `compare.compare` holds several against the exact
ranking. Both first map the splits (`mapping.py`), which gives a `Job`. Each strategy is a
`Method` that takes such a job through its own rounds of tasks, and a `Runner` decides where those
run.

The package reads input only through the reader, apart from `article/`, and builds its SQL from a
ranking's `Plan`. It writes only scratch files, and prints nothing. Only `cluster.py` imports Dask.
"""

import sys
from types import ModuleType
from typing import NoReturn


class _NoFunction(ModuleType):
    """This package, for those who call it because it has the name of the command."""

    def __call__(self, *arguments: object, **keywords: object) -> NoReturn:
        raise TypeError("sqltopn.mapreduce is a package; call sqltopn.map_reduce(...)")


sys.modules[__name__].__class__ = _NoFunction
