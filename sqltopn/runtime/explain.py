"""Turn what DuckDB and the system raise into messages for the user."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager

from sqltopn.errors import Cancelled, InputError, QueryError, SqltopnError
from sqltopn.runtime.database import duckdb

NO_EXTENSIONS = "sqltopn does not download or load DuckDB extensions"
# DuckDB reads remote Parquet through our code, and passes on its failures as a traceback.
_OWN_FAILURE = re.compile(r"(?ms)^(InputError|Missing|Refused|Cancelled): (.*?)(?:\n\n|\Z)")
_TOO_MANY_DIGITS = (
    r"(?i)overflow.*(decimal|int128|hugeint)|DECIMAL\(38.*out of range"
    r"|cast value -?[0-9]+ to DECIMAL\(38"
)


class OutOfMemory(QueryError):
    """A query ran out of memory. Unlike after other errors, the reader seeks no row to blame."""


@contextmanager
def explained_errors() -> Iterator[None]:
    """Raise the errors of DuckDB and the system as sqltopn's own."""
    try:
        yield
    except duckdb.InterruptException:
        raise Cancelled("interrupted") from None
    except duckdb.OutOfMemoryException as error:
        cause = str(error).splitlines()[0]
        raise OutOfMemory(f"{cause}\nRaise --memory-limit or lower --threads.") from error
    except duckdb.Error as error:
        if own := _OWN_FAILURE.search(str(error)):
            raise (Cancelled if own[1] == "Cancelled" else InputError)(own[2]) from None
        raise QueryError(reworded(str(error))) from error
    except BrokenPipeError:
        raise
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        full = error.errno == errno.ENOSPC
        hint = "\nFor temporary files, TMPDIR names another place." if full else ""
        raise SqltopnError(f"{place}{error.strerror or error}{hint}") from error


def reworded(message: str) -> str:
    """Rewrite a message of DuckDB's for a user, who has not seen our SQL."""
    message = message.removeprefix("Invalid Input Error: ").strip()
    # A column whose name starts with a space is one of ours, and would mean nothing to the user.
    message = re.sub(r""" when casting from source column ["']? .*""", "", message)
    # Settings are locked, so advice to change one could not be followed.
    message = re.sub(r", or SET \w+=.*", ".", message)
    if needed := re.search(r"""INSTALL ["']?(\w+)|extension ["'](\w+)["']""", message):
        return f"that needs the {needed[1] or needed[2]} extension; {NO_EXTENSIONS}"
    if re.search(_TOO_MANY_DIGITS, message):
        return "a result is too large: exact numbers have 38 digits, decimal places included"
    # The line's number counts our SQL too. Spaces in its place keep the ^ below it aligned.
    return re.sub(r"(?m)^LINE \d+: ", lambda label: " " * len(label[0]), message)
