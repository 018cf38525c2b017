"""Paths that are URLs. What reads them is loaded only when one is given."""

import re
from collections.abc import Iterator

from sqltopn.errors import InputError, missing_extra
from sqltopn.runtime.engine import Engine
from sqltopn.stores.base import File, Finding, Place


class Urls(Place):
    def holds(self, path: str) -> bool:
        return "://" in path and re.match(r"[A-Za-z][\w+:-]*://", path) is not None

    def find(self, engine: Engine, path: str, finding: Finding) -> Iterator[File]:
        try:
            from sqltopn.stores.remote.finding import find
        except ImportError as error:
            raise InputError(missing_extra("A URL", f"fsspec ({error})", "remote")) from None
        return find(engine, path, finding)
