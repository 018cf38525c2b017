"""One GET request with its redirects, through the session of fsspec.

fsspec's own reads would follow a redirect from https to http, take custom headers along to any
host, and mistake a whole file for a range of it.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
import fsspec.config
from fsspec.asyn import sync
from fsspec.implementations.http import get_client
from yarl import URL

from sqltopn.errors import InputError
from sqltopn.stores.remote.failures import BadStatus
from sqltopn.stores.remote.server import Server, Status
from sqltopn.stores.remote.url import Url

_MOST_REDIRECTS = 10
_REDIRECTS = (301, 302, 303, 307, 308)
# How servers refuse a Range header. In an empty file, any range is past the end and gets 416.
_RANGE_REFUSALS = (400, 416, 501)
_TIMEOUT = aiohttp.ClientTimeout(sock_connect=15, sock_read=60)
# The user's settings that say how to connect. Any other may hold a credential.
_CONNECTION_SETTINGS = ("ssl", "proxy", "proxy_auth", "proxy_headers", "timeout")
# What cannot stand in a URL. All else is sent as it was given, since a signature covers it.
_UNSAFE = re.compile(r'[^!-~]|["<>]')


class Response:
    """Its body has not been read. The `size` is that of the whole file, if the server tells it."""

    def __init__(self, loop: Any, response: aiohttp.ClientResponse, asked: URL) -> None:
        self._loop, self._content, headers = loop, response.content, response.headers
        self.is_whole = response.status == 200
        # Whether a redirect has led to a file of another name.
        self.is_renamed = response.url.name != asked.name
        self.content_type, self.encoding = response.content_type, headers.get("Content-Encoding")
        self.size = response.content_length if self.is_whole else None
        self._sent = range(0)
        sent = re.fullmatch(r"bytes (\d+)-(\d+)/(\d+)", headers.get("Content-Range", ""))
        if response.status == 206 and sent:
            self._sent, self.size = range(int(sent[1]), int(sent[2]) + 1), int(sent[3])
        tag = headers.get("ETag")
        self.stamp = (tag or headers.get("Last-Modified")) if response.ok else None
        self._version = tag if tag and not tag.startswith("W/") else None

    @property
    def status(self) -> Status | None:
        """Ranges fit together only if we can tell that they are of one version of the file."""
        return Status(self.size, self._version, self.stamp) if self.size and self.stamp else None

    def chunks(self) -> Iterator[bytes]:
        return iter(lambda: sync(self._loop, self._content.readany), b"")

    def part(self, wanted: range) -> bytes | None:
        """The wanted bytes, or the first of them. None if the server has sent anything else."""
        sent, body = self._sent, bytearray()
        if not sent or sent.start != wanted.start or sent.stop > min(wanted.stop, self.size or 0):
            return None
        for chunk in self.chunks():
            body += chunk
            if len(body) > len(sent):
                break
        return bytes(body) if len(body) == len(sent) else None


@contextmanager
def get(url: Url, wanted: range | None = None) -> Iterator[Response]:
    """Each request starts at the user's URL, since the target of a redirect may soon expire."""
    first = target = _encoded(url.secret)
    for _ in range(_MOST_REDIRECTS + 1):
        is_home = _origin(target) == _origin(first)
        if is_home and target.user is None:
            target = target.with_user(first.user).with_password(first.password)
        system, options = _with_credentials(url) if is_home else _without_credentials(url, target)
        response = sync(system.loop, _send, system, target, wanted, options)
        try:
            if response.status in (200, 206) or (wanted and response.status in _RANGE_REFUSALS):
                yield Response(system.loop, response, first)
                return
            if response.status not in _REDIRECTS or "Location" not in response.headers:
                raise BadStatus(response.status, response.headers)
            target = _redirected(url, target, response.headers["Location"])
        finally:
            system.loop.call_soon_threadsafe(response.release)
    raise InputError(f"{url.shown}: the server redirects more than {_MOST_REDIRECTS} times")


def _encoded(text: str) -> URL:
    def escaped(unsafe: re.Match[str]) -> str:
        return "%" + unsafe[0].encode(errors="surrogateescape").hex("%").upper()

    return URL(_UNSAFE.sub(escaped, text), encoded=True)


def _origin(url: URL) -> tuple[str, str, int | None]:
    return url.scheme, (url.raw_host or "").lower(), url.port


def _redirected(url: Url, source: URL, location: str) -> URL:
    """The messages name no part of the target, which may be signed."""
    problem = "to an address that is not an http or https URL"
    with suppress(ValueError):
        target = source.join(_encoded(location))
        scheme, host, _ = _origin(target)
        if (source.scheme, scheme) == ("https", "http"):
            problem = "from https to http, which is not secure"
        elif scheme in ("http", "https") and host:
            return target
    raise InputError(f"{url.shown}: the server redirects {problem}")


def _with_credentials(url: Url) -> tuple[Any, dict[str, Any]]:
    """A file system, and the options for its requests."""
    settings = fsspec.config.conf.get("http", {}) | fsspec.config.conf.get("https", {})
    # As curl does, heed .netrc and the variables for proxies.
    client = {"trust_env": True} | settings.get("client_kwargs", {})
    system = Server(url).system(client_kwargs=client)
    return system, system.kwargs


def _without_credentials(url: Url, target: URL) -> tuple[Any, dict[str, Any]]:
    """A session of its own, without the user's headers, cookies and .netrc."""
    home, options = _with_credentials(url)
    settings = home.client_kwargs | options
    options = {name: settings[name] for name in _CONNECTION_SETTINGS if name in settings}
    # aiohttp has one switch for .netrc and for proxies, so the proxy is looked up here.
    if settings["trust_env"] and not proxy_bypass(target.host or ""):
        options.setdefault("proxy", getproxies().get(target.scheme))
    return Server(url).system(client_kwargs={}, get_client=get_client), options


async def _send(system: Any, target: URL, wanted: range | None, options: dict[str, Any]) -> Any:
    headers = options.get("headers", {}) | {"Accept-Encoding": "identity"}
    headers |= {"Range": f"bytes={wanted.start}-{wanted.stop - 1}"} if wanted else {}
    ours = {"headers": headers, "allow_redirects": False, "auto_decompress": False}
    session = await system.set_session()
    return await session.get(target, **({"timeout": _TIMEOUT} | options | ours))
