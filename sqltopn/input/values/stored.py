"""Values that files store with a type, as text. Files may differ in the type of one column."""

import re
from collections.abc import Collection

from sqltopn.runtime.sql import is_numeric

_ZONED = "TIMESTAMP WITH TIME ZONE"


def has_places(sql_type: str) -> bool:
    return is_numeric(sql_type) and not re.search(r"INT|,0\)", sql_type)


def is_temporal(sql_type: str) -> bool:
    return re.fullmatch(r"DATE|TIMESTAMP[A-Z_ ]*", sql_type) is not None


def as_text(cell: str, own_type: str, all_types: Collection[str]) -> str:
    """Equal values get equal texts, whichever of `all_types` their file has."""
    text, differ = f"CAST({cell} AS VARCHAR)", len(all_types) > 1
    if own_type == "VARCHAR":
        return cell
    if own_type == "BLOB":
        return f"coalesce(try(decode({cell})), {text})"
    if sum(map(is_numeric, all_types)) > 1 and has_places(own_type):
        if own_type.startswith("DECIMAL"):
            return rf"regexp_replace({text}, '\.0*$|(\..*?)0+$', '\1')"
        whole = f"{cell} = trunc({cell}) AND abs({cell}) < 1e38"
        return f"CASE WHEN {whole} THEN CAST(CAST({cell} AS HUGEINT) AS VARCHAR) ELSE {text} END"
    if differ and all(map(is_temporal, all_types)) and own_type in ("DATE", _ZONED):
        moment = f"timezone('UTC', {cell})" if own_type == _ZONED else f"CAST({cell} AS TIMESTAMP)"
        return f"CAST({moment} AS VARCHAR)"
    return text
