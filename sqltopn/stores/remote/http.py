"""One GET request with its redirects, through the session of fsspec.

fsspec's own reads would follow a redirect from https to http, take custom headers along to any
host, and mistake a whole file for a range of it.
"""

import re
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import quote, unquote_to_bytes
from urllib.request import getproxies, proxy_bypass

import aiohttp
import fsspec.config
from aiohttp.helpers import netrc_from_env
from fsspec.asyn import sync
from fsspec.implementations.http import get_client
from yarl import URL

from sqltopn.errors import InputError
from sqltopn.stores.remote.failures import BadStatus
from sqltopn.stores.remote.server import Server, Status
from sqltopn.stores.remote.url import Url

_MOST_REDIRECTS = 10
# 203 is a 200 that a proxy has passed on.
_WHOLE_FILE = (200, 203)
_REDIRECTS = (301, 302, 303, 307, 308)
# How servers refuse a Range header. In an empty file, any range is past the end and gets 416.
_RANGE_REFUSALS = (400, 416, 501)
# We ask for no content coding, but a file may be stored in one. We undo deflate, and gzip and zstd
# show in the file's first bytes. Object stores also put labels here that are no compression.
UNREAD_CODINGS = ("br", "compress", "x-compress")
_TIMEOUT = aiohttp.ClientTimeout(sock_connect=15, sock_read=60)
# The user's settings that say how to connect. Any other may hold a credential.
_CONNECTION_SETTINGS = ("ssl", "proxy", "proxy_auth", "proxy_headers", "timeout")
# The punctuation that can stand in a URL. It is sent as it was given, since a signature covers it.
_SAFE = "!#$%&'()*+,/:;=?@[\\]^`{|}"


class Response:
    """The answer to a GET, whose body has not been read yet.

    The `size` is that of the whole file, if the server tells it. The `stamp` is its validator: its
    ETag, or else its time.
    """

    def __init__(self, loop: Any, response: aiohttp.ClientResponse, asked: URL) -> None:
        self._loop, self._content, headers = loop, response.content, response.headers
        self.is_whole = response.status in _WHOLE_FILE
        # Whether a redirect has led to a file of another name.
        self.is_renamed = response.url.name != asked.name
        self.content_type = response.content_type
        self.encoding = headers.get("Content-Encoding", "").strip().lower()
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
        """The file's size and version, or None if it cannot be read by range.

        Ranges fit together only if we can tell that they are of one version of the file.
        """
        if not self.size or not self.stamp or self.encoding in ("deflate", *UNREAD_CODINGS):
            return None
        return Status(self.size, self._version, self.stamp)

    def chunks(self) -> Iterator[bytes]:
        """Yield the body as it arrives."""
        return iter(lambda: sync(self._loop, self._content.readany), b"")

    def part(self, wanted: range) -> bytes | None:
        """Read the wanted bytes, or the first of them. Give None if the server sent any others."""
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
    """Ask for a range of a file, or for all of it, and follow redirects.

    Each request starts at the user's URL, since the target of a redirect may soon expire.
    """
    first = target = _encoded(url.secret)
    for _ in range(_MOST_REDIRECTS + 1):
        system, options = _session_for(url, target)
        response = sync(system.loop, _send, system, target.with_user(None), wanted, options)
        try:
            is_answer = response.status in (*_WHOLE_FILE, 206)
            if is_answer or (wanted and response.status in _RANGE_REFUSALS):
                yield Response(system.loop, response, first)
                return
            if response.status not in _REDIRECTS or "Location" not in response.headers:
                raise BadStatus(response.status, response.headers)
            target = _redirected(url, target, response.headers["Location"])
        finally:
            system.loop.call_soon_threadsafe(response.release)
    raise InputError(f"{url.shown}: the server redirects more than {_MOST_REDIRECTS} times")


def _encoded(text: str) -> URL:
    """Parse a URL, and escape only what cannot be sent as it is."""
    return URL(quote(text, _SAFE, errors="surrogateescape"), encoded=True)


def _origin(url: URL) -> tuple[str, str, int | None]:
    return url.scheme, (url.raw_host or "").lower(), url.port


def _redirected(url: Url, source: URL, location: str) -> URL:
    """Give the target of a redirect, or refuse it without naming it, since it may be signed."""
    problem = "to an address that is not an http or https URL"
    with suppress(ValueError):
        target = source.join(_encoded(location))
        scheme, host, _ = _origin(target)
        if (source.scheme, scheme) == ("https", "http"):
            problem = "from https to http, which is not secure"
        elif scheme in ("http", "https") and host:
            return target
    raise InputError(f"{url.shown}: the server redirects {problem}")


def _session_for(url: Url, target: URL) -> tuple[Any, dict[str, Any]]:
    """Choose the file system whose session asks the target, and the options for that request.

    Only the origin of the user's URL gets their login, headers and cookies. As curl does, this
    heeds .netrc and the variables for proxies. aiohttp could, but has one switch for both.
    """
    configured = fsspec.config.conf.get("http", {}) | fsspec.config.conf.get("https", {})
    client = configured.get("client_kwargs", {})
    heeds_environment = client.get("trust_env", True)
    system = Server(url).system(client_kwargs=client | {"trust_env": False})
    options, settings = dict(system.kwargs), client | system.kwargs
    login, home = _login_in(target), _encoded(url.secret)
    if _origin(target) == _origin(home):
        login = login or _login_in(home)
        has_own = "auth" in settings or "authorization" in map(
            str.lower, settings.get("headers", ())
        )
        if heeds_environment and not login and not has_own:
            login = _login_in_netrc(target)
    else:
        system = Server(url).system(client_kwargs={}, get_client=get_client)
        options = {name: settings[name] for name in _CONNECTION_SETTINGS if name in settings}
    if login:  # aiohttp would send it in Latin-1, where servers and curl use UTF-8.
        basic = {"Authorization": f"Basic {b64encode(login).decode()}"}
        options["headers"] = options.get("headers", {}) | basic
    if heeds_environment and "proxy" not in settings and not proxy_bypass(target.host or ""):
        options["proxy"] = getproxies().get(target.scheme)
    return system, options


def _login_in(url: URL) -> bytes:
    """Give the URL's USER:PASSWORD, or nothing if it has neither."""
    login = f"{url.raw_user or ''}:{url.raw_password or ''}"
    return b"" if login == ":" else unquote_to_bytes(login)


def _login_in_netrc(url: URL) -> bytes:
    """Give the USER:PASSWORD that .netrc has for the URL's host, or nothing."""
    netrc = netrc_from_env()
    if not netrc or not (entry := netrc.authenticators(url.host or "")):
        return b""
    user, account, password = entry
    return f"{user or account}:{password}".encode()


async def _send(system: Any, target: URL, wanted: range | None, options: dict[str, Any]) -> Any:
    """Make one GET, without following redirects or undoing a content coding."""
    headers = options.get("headers", {}) | {"Accept-Encoding": "identity"}
    if wanted:
        headers["Range"] = f"bytes={wanted.start}-{wanted.stop - 1}"
    ours = {"headers": headers, "allow_redirects": False, "auto_decompress": False}
    session = await system.set_session()
    return await session.get(target, **({"timeout": _TIMEOUT} | options | ours))
