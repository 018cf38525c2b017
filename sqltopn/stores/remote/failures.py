"""Retry a request whose failure may be temporary, and explain one that is not.

The words are always our own. Those of a library can hold an endpoint, a key or a signed URL.
"""

import os
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from functools import partial
from http import HTTPStatus

from sqltopn.errors import InputError, SqltopnError
from sqltopn.runtime.engine import Engine, Outcome
from sqltopn.runtime.tasks import in_background
from sqltopn.stores.base import NotFound
from sqltopn.stores.remote.requests import outcome_of

# The seconds between tries.
PAUSES = (0.2, 0.5, 1.0, 2.0, 4.0)
# A server that asks for a longer pause than this is not tried again.
_LONGEST_PAUSE = 60
# Each library has its own errors, so they are told apart by words in the names of their classes.
_CAUSES = {
    "CutShort|Payload|Incomplete|Streaming": "the download was cut short",
    "Validation|InvalidU": "this is not a valid URL for its protocol",
    "Timeout": "the server does not answer in time",
    "Certificate|SSL": (
        "no secure connection can be made; the server's certificate may not be trusted"
    ),
    "Connect|Disconnect": "cannot reach the server",
}


class Missing(NotFound):
    """The server has nothing of that name."""


class Refused(NotFound):
    """The server does not let us see it."""


class CutShort(Exception):
    """A response has fewer bytes than it should."""


class BadStatus(Exception):
    """An HTTP answer that is no success. `code` is S3's word for it, such as NoSuchKey."""

    def __init__(self, status: int, headers: Mapping[str, str], code: str = "") -> None:
        self.status, self.code, self.pause = status, code, _pause_asked_for(headers)


def _pause_asked_for(headers: Mapping[str, str]) -> float:
    """Read the seconds to wait from Retry-After, which holds a number or a date.

    A date counts from the server's clock, if that is sent.
    """
    asked = headers.get("retry-after", "").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", asked):
        return float(asked)
    then, now = parsedate_tz(asked), parsedate_tz(headers.get("date", ""))
    with suppress(ValueError, OverflowError):
        return mktime_tz(then) - (mktime_tz(now) if now else time.time()) if then else 0
    return 0


def bad_status_in(failure: Exception) -> BadStatus | None:
    """Find the HTTP answer behind an error of s3fs, whose cause is that of botocore."""
    response = getattr(failure.__cause__, "response", None)
    if not isinstance(response, dict):
        return None
    code, http = response["Error"].get("Code", ""), response["ResponseMetadata"]
    code = code if re.fullmatch("[A-Za-z]+", code) else ""
    return BadStatus(http["HTTPStatusCode"], http.get("HTTPHeaders", {}), code)


def with_retries(engine: Engine | None, name: str, request: Callable[[], Outcome]) -> Outcome:
    """Make a request, and again after each pause while it fails. Errors call the file `name`."""
    pauses = iter(PAUSES)
    while True:
        try:
            return request()
        except SqltopnError:
            raise
        except Exception as error:
            failure = bad_status_in(error) or error
        # Raised outside `except`, so that a traceback does not show the library's error.
        if permanent := _permanent_error(name, failure):
            raise permanent
        if (pause := next(pauses, None)) is None:
            raise InputError(f"{name}: {_cause(failure)}; gave up after {len(PAUSES) + 1} tries")
        asked = failure.pause if isinstance(failure, BadStatus) else 0
        if asked > _LONGEST_PAUSE:
            raise InputError(f"{name}: {_cause(failure)}; try again in {asked:,.0f} seconds")
        # The pause ends at Ctrl-C, since the shell's next statement needs this thread.
        outcome_of(in_background(partial(time.sleep, max(pause, asked))), engine)


def _permanent_error(name: str, failure: Exception) -> InputError | None:
    """Give the error for a failure that another try would not cure, and else None."""
    status = failure.status if isinstance(failure, BadStatus) else 0
    code = f" ({failure.code})" if isinstance(failure, BadStatus) and failure.code else ""
    if isinstance(failure, FileNotFoundError | NotADirectoryError) or status in (404, 410):
        return Missing(f"{name}: not found{code}")
    if isinstance(failure, PermissionError) or status in (401, 403):
        return Refused(f"{name}: access is refused{code}; check the credentials and their rights")
    if re.search("Credential|Profile|Token|Authenticat", kind := type(failure).__name__):
        return InputError(
            f"{name}: no usable credentials were found ({kind}).\n"
            "Set them as for the store's own tools. A public S3 bucket needs FSSPEC_S3_ANON=true."
        )
    is_our_fault = isinstance(failure, ValueError | TypeError | NotImplementedError)
    if is_our_fault or "Validation" in kind or (0 < status < 500 and status not in (408, 429)):
        return InputError(f"{name}: {_cause(failure)}")
    return None


def _cause(failure: Exception) -> str:
    """Say in a few words of our own why a request failed."""
    kind = type(failure).__name__
    if isinstance(failure, BadStatus):
        phrase = next((known.phrase for known in HTTPStatus if known == failure.status), "")
        return f"the server answers {failure.status} {failure.code or phrase}".rstrip()
    for pattern, cause in _CAUSES.items():
        if re.search(pattern, kind):
            return cause
    number = failure.errno if isinstance(failure, OSError) else None
    return f"cannot be read ({os.strerror(number) if number else kind})"
