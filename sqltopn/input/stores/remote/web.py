"""One file over HTTP, through the session of fsspec.

fsspec's own reads follow redirects to any host, and take a whole file for a range of it.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import aiohttp
import fsspec.asyn
import fsspec.config
import yarl

from sqltopn.errors import InputError
from sqltopn.input.stores.base import changed
from sqltopn.input.stores.remote.failures import BadStatus, CutShort
from sqltopn.input.stores.remote.server import Server, Status

_SECONDS_TO_CONNECT, _SECONDS_OF_SILENCE = 15, 60
# What cannot stand in a URL. All else is sent as it was given, since a signature covers it.
_UNSAFE = re.compile(r'[^!-~]|["<>]')


class Response:
    """Its body has not been read."""

    def __init__(self, loop: Any, response: aiohttp.ClientResponse) -> None:
        self._loop, self._response = loop, response
        self.is_whole, headers = response.status == 200, response.headers
        sent = re.fullmatch(r"bytes (\d+)-\d+/(\d+)", headers.get("Content-Range", ""))
        self.is_page = response.content_type == "text/html"
        tag, self.start = headers.get("ETag"), int(sent[1]) if sent else 0
        # Ranges fit together only if we can tell that they are of one version of the file.
        self.status = None
        if response.status == 206 and sent and (stamp := tag or headers.get("Last-Modified")):
            is_strong = tag and not tag.startswith("W/")
            self.status = Status(int(sent[2]), tag if is_strong else None, stamp)

    def chunks(self) -> Iterator[bytes]:
        content = self._response.content
        return iter(lambda: fsspec.asyn.sync(self._loop, content.readany), b"")


class Web(Server):
    """The `url` is that of the file, since it may be signed for that file alone."""

    checks_its_reads = True

    def status(self, key: str) -> Status:
        """A URL that is signed for GET does not allow HEAD."""
        with self.get(range(1)) as response:
            return response.status or Status(-1)

    def read(self, key: str, status: Status, start: int, end: int) -> bytes:
        with self.get(range(start, end)) as response:
            if response.status != status:
                raise changed(self.url.shown)
            if response.start != start:
                raise CutShort
            return b"".join(response.chunks())

    @contextmanager
    def get(self, wanted: range | None) -> Iterator[Response]:
        settings = fsspec.config.conf.get("http", {}) | fsspec.config.conf.get("https", {})
        # As curl does, heed .netrc and the settings for proxies.
        system = self.system(client_kwargs={"trust_env": True} | settings.get("client_kwargs", {}))
        response = fsspec.asyn.sync(system.loop, self._send, system, wanted)
        try:
            if 300 <= response.status < 400:
                raise self._redirected(response.headers.get("Location", ""))
            # 416 says that the range is past the end, as any is in an empty file.
            if response.status not in (200, 206) and not (wanted and response.status == 416):
                raise BadStatus(response.status, response.headers)
            yield Response(system.loop, response)
        finally:
            system.loop.call_soon_threadsafe(response.release)

    async def _send(self, system: Any, wanted: range | None) -> Any:
        headers = system.kwargs.get("headers", {}) | {"Accept-Encoding": "identity"}
        headers |= {"Range": f"bytes={wanted.start}-{wanted.stop - 1}"} if wanted else {}
        timeout = aiohttp.ClientTimeout(
            sock_connect=_SECONDS_TO_CONNECT, sock_read=_SECONDS_OF_SILENCE
        )
        options = {"headers": headers, "allow_redirects": False, "auto_decompress": False}
        url = _UNSAFE.sub(lambda c: "%" + c[0].encode().hex("%").upper(), self.url.secret)
        session = await system.set_session()
        return await session.get(
            yarl.URL(url, encoded=True), **({"timeout": timeout} | system.kwargs | options)
        )

    def _redirected(self, location: str) -> InputError:
        target = yarl.URL(self.url.plain).join(yarl.URL(location)).origin()
        return InputError(
            f"{self.url.shown}: the server redirects to another URL, on {target}, and only a URL "
            "that you give is contacted.\nGive that one, or pipe the file in: curl -L URL | "
            "sqltopn top -"
        )
