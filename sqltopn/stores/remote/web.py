"""One file over HTTP: by range while the server gets ranges right, and else in one plain GET."""

import os
import re
import threading
import zlib
from contextlib import suppress
from functools import partial
from tempfile import TemporaryFile
from typing import IO, Any

from sqltopn.errors import InputError
from sqltopn.runtime.engine import Engine
from sqltopn.stores.base import File, changed
from sqltopn.stores.disk import scratch_file
from sqltopn.stores.held import Held
from sqltopn.stores.remote.failures import CutShort, with_retries
from sqltopn.stores.remote.http import UNREAD_CODINGS, Response, get
from sqltopn.stores.remote.server import Search, Server, Status
from sqltopn.stores.remote.store import END, START, Remote
from sqltopn.stores.remote.url import Url

# A copy up to this size can be sent to a worker. For a larger one they need our disk.
_MOST_SENT = 2**26
# A new validator is believed once the server has repeated it this often.
_CONFIRMATIONS = 5

# What may stand before the first tag of a page.
_PROLOGUE = rb"(?is)(?:\xef\xbb\xbf|\s|<!--.*?-->|<\?xml.*?>)*+"
_DOCUMENT = re.compile(_PROLOGUE + rb"<(!doctype\s+html|html)[\s>]")
# Not any tag will do: stock quotes have headers such as <TICKER>,<DATE>.
_FRAGMENT = re.compile(
    _PROLOGUE + rb"<(head|body|meta|title|link|script|style|div|form|iframe|table|h\d|p|a|br)[\s>/]"
)


def web_file(engine: Engine, url: Url) -> File:
    """Give the file at an HTTP URL: one that is read by range, or else a copy of it.

    It asks for the file's start and end, which opening it needs anyway. If those two answers agree,
    the server can be trusted with ranges.
    """
    name, copy = url.shown, engine.scratch.new_path()
    copy.touch()  # From here on it is only reopened, so a late retry cannot bring it back.

    def ask(wanted: range | None, known: Status | None = None) -> tuple[Response, bytes | None]:
        """Make one request. If the answer is to be all of the file, save it as the copy."""
        with get(url, wanted) as response:
            if response.is_whole or not wanted:
                with copy.open("r+b") as file:
                    _save(engine, url, response, file, known)
            return response, response.part(wanted) if wanted else None

    first, start = with_retries(engine, name, partial(ask, range(START)))
    if start and (status := first.status):
        _refuse_page(url, first, start)
        # If all of a small file has come, its last byte serves as the test.
        last = range(min(max(len(start), status.size - END), status.size - 1), status.size)
        second, end = with_retries(engine, name, partial(_ask_for_range, url, last))
        if end and second.status == status:
            copy.unlink()
            ranges = {0: start} | ({last.start: end} if len(start) < status.size else {})
            server = WebServer(url, status, status.stamp, engine, ranges)
            store = Remote(Search(server, url.key, "file"), url.key, status, engine)
            for at, data in ranges.items():
                store.download.seed(at, data)
            return store.file()
    if not first.is_whole:
        with_retries(engine, name, partial(ask, None, first.status))
    return Held(copy).file(name) if copy.stat().st_size <= _MOST_SENT else scratch_file(name, copy)


def _ask_for_range(url: Url, wanted: range) -> tuple[Response, bytes | None]:
    with get(url, wanted) as response:
        return response, response.part(wanted)


class WebServer(Server):
    """The server of one file, whose first ranges were right.

    If a later one is not, a plain GET takes over. That copy must be the version that the run has
    read so far. Its validator can show that, and so can the checksums of the ranges, but only as
    long as no other process reads the file too.
    """

    checks_its_reads = True

    def __init__(
        self,
        url: Url,
        status: Status,
        stamp: str | None,
        engine: Engine | None = None,
        ranges: dict[int, bytes] | None = None,
    ) -> None:
        """The `ranges` have been read already, by offset. A worker gets none, and no engine."""
        super().__init__(url)
        self._status, self._stamp, self._engine = status, stamp, engine
        self._checksums = [(at, len(data), zlib.crc32(data)) for at, data in (ranges or {}).items()]
        self._is_shared = ranges is None
        self._copy: IO[bytes] | None = None
        self._has_changed = False
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        """Send it to a worker, whose reads our checksums will not cover."""
        with self._lock:
            self._is_shared = True
            return WebServer, (self.url, self._status, self._stamp)

    def status(self, key: str) -> Status | None:
        """Give the first status, or None if the file has changed since.

        It asks for one byte, since a URL that is signed for GET does not allow HEAD.
        """
        response, _ = _ask_for_range(self.url, range(1))
        with self._lock:
            if not self._matches(response):
                self._fall_back(response)
            return None if self._has_changed else self._status

    def read(self, key: str, status: Status, start: int, end: int) -> bytes:
        """Fetch a range, or read it from the copy once the server has got one wrong."""
        if not self._copy and not self._has_changed:
            response, data = _ask_for_range(self.url, range(start, end))
            with self._lock:
                if data and self._matches(response) and not self._copy:
                    self._checksums.append((start, len(data), zlib.crc32(data)))
                    return data
                self._fall_back(response)
        if not self._copy or self._has_changed:
            raise changed(self.url.shown)
        return os.pread(self._copy.fileno(), end - start, start)

    def _matches(self, response: Response) -> bool:
        """Tell whether an answer is of the version that the run reads."""
        is_same = response.stamp is not None and response.stamp == self._stamp
        return is_same and response.size in (None, self._status.size)

    def _fall_back(self, suspect: Response) -> None:
        """Find out that the file has changed, or else get a copy of it."""
        self._has_changed = self._has_changed or self._is_new_version(suspect)
        if self._copy or self._has_changed:
            return
        copy = TemporaryFile()  # noqa: SIM115 - it closes itself once nothing refers to it
        with get(self.url) as response:
            _save(self._engine, self.url, response, copy, self._status)
        if self._is_what_was_read(response, copy.fileno()):
            self._copy, self._stamp = copy, response.stamp
        else:
            self._has_changed = True

    def _is_new_version(self, suspect: Response) -> bool:
        """Tell whether the file was replaced: only then does a new validator stay the same."""
        if suspect.status and suspect.size != self._status.size:
            return True
        answers = (_ask_for_range(self.url, range(1))[0] for _ in range(_CONFIRMATIONS))
        is_new = suspect.stamp not in (None, self._stamp)
        return is_new and all(answer.stamp == suspect.stamp for answer in answers)

    def _is_what_was_read(self, response: Response, copy: int) -> bool:
        """Tell whether the copy, given by its descriptor, is of the version read so far."""
        return (
            os.fstat(copy).st_size == self._status.size
            and (self._matches(response) or not self._is_shared)
            and all(
                zlib.crc32(os.pread(copy, size, at)) == crc for at, size, crc in self._checksums
            )
        )


def _save(
    engine: Engine | None, url: Url, response: Response, file: IO[bytes], known: Status | None
) -> None:
    """Write an answer's body to the file, and raise unless it is whole and is data.

    What is `known` of the file shows a cut in an answer that has no length.
    """
    if response.encoding in UNREAD_CODINGS:
        raise InputError(
            f"{url.shown}: the server sends it in the content coding {response.encoding}, which "
            "cannot be read.\nPipe it in from curl -L --compressed URL"
        )
    file.truncate()
    received, inflater = 0, None
    for chunk in response.chunks():
        if response.encoding == "deflate" and not inflater:
            # It should have zlib's header, whose first byte ends in 8, but some servers omit that.
            inflater = zlib.decompressobj(zlib.MAX_WBITS if chunk[0] & 15 == 8 else -zlib.MAX_WBITS)
        if engine:
            engine.check()
        received += len(chunk)
        file.write(inflater.decompress(chunk) if inflater else chunk)
    size = response.size
    if size is None and known and known.stamp == response.stamp:
        size = known.size
    is_complete = response.is_whole if size is None else received == size
    if not is_complete or (inflater and not inflater.eof):
        raise CutShort
    file.seek(0)
    _refuse_page(url, response, file.read(START))


def _refuse_page(url: Url, response: Response, start: bytes) -> None:
    """Raise if a file that starts like this is an HTML page which the user did not ask for.

    The content decides, since some servers label any file text/html.
    """
    if response.encoding == "gzip":
        with suppress(zlib.error):
            start = zlib.decompressobj(zlib.MAX_WBITS + 16).decompress(start, START)
    is_labelled = response.content_type in ("text/html", "application/xhtml+xml")
    if not _DOCUMENT.match(start) and not (is_labelled and _FRAGMENT.match(start)):
        return
    # Whoever names a page wants it, to rank its words or lines, but not a login page in its place.
    if re.search(r"(?i)\.x?html?$", url.key) and not response.is_renamed:
        return
    advice = (
        "HTTP has no folders; give each file's URL."
        if url.plain.endswith("/")
        else "Give the link that downloads the file, with its credentials if it needs any."
    )
    raise InputError(
        f"{url.shown}: the server sends an HTML page, such as a login or share page, "
        f"not a data file.\n{advice}\nTo rank the page itself: curl -L URL | sqltopn top text -"
    )
