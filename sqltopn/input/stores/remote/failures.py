"""Retry a request whose failure may be temporary, and explain one that is not.

The words are always our own. Those of a library can hold an endpoint, a key or a signed URL.
"""

import os
import re
import time
from collections.abc import Callable
from http import HTTPStatus
from typing import TypeVar

from sqltopn.errors import InputError, SqltopnError

Outcome = TypeVar("Outcome")

# The seconds between tries.
PAUSES = (0.2, 0.5, 1.0, 2.0, 4.0)


class Missing(InputError):
    """The server has nothing of that name."""


class Refused(InputError):
    """The server does not let us see it."""


class CutShort(Exception):
    """A response has fewer bytes than it should."""


class BadStatus(Exception):
    def __init__(self, status: int, code: str = "") -> None:
        self.status, self.code = status, code


def refusal_in(failure: Exception) -> BadStatus | None:
    """The HTTP response behind an error of s3fs, which keeps that of botocore as its cause."""
    response = getattr(failure.__cause__, "response", None)
    if not isinstance(response, dict):
        return None
    code, status = response["Error"].get("Code", ""), response["ResponseMetadata"]["HTTPStatusCode"]
    return BadStatus(status, code if re.fullmatch("[A-Za-z]+", code) else "")


def persistently(name: str, request: Callable[[], Outcome]) -> Outcome:
    pauses = iter(PAUSES)
    while True:
        try:
            return request()
        except SqltopnError:
            raise
        except Exception as failure:
            failure = refusal_in(failure) or failure
            lasting, cause = _lasting(name, failure), _cause(failure)
        # Raised outside `except`, so that a traceback does not show the library's error.
        if lasting:
            raise lasting
        if (pause := next(pauses, None)) is None:
            raise InputError(f"{name}: {cause}; gave up after {len(PAUSES) + 1} tries")
        time.sleep(pause)


def _lasting(name: str, failure: Exception) -> InputError | None:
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
    kind = type(failure).__name__
    if isinstance(failure, BadStatus):
        phrase = next((known.phrase for known in HTTPStatus if known == failure.status), "")
        return f"the server answers {failure.status} {failure.code or phrase}".rstrip()
    if re.search("CutShort|Payload|Incomplete|Streaming", kind):
        return "the download was cut short"
    if re.search("Validation|InvalidU", kind):
        return "this is not a valid URL for its protocol"
    if "Timeout" in kind:
        return "the server does not answer in time"
    if re.search("Certificate|SSL", kind):
        return "no secure connection can be made; the server's certificate may not be trusted"
    if re.search("Connect|Disconnect", kind):
        return "cannot reach the server"
    number = failure.errno if isinstance(failure, OSError) else None
    return f"cannot be read ({os.strerror(number) if number else kind})"
