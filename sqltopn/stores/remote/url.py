"""A URL as the user gave it, and as it may be shown."""

import re
from dataclasses import dataclass, field
from hashlib import sha256

from sqltopn.errors import LOGIN, QUERY, InputError

# These keep copies of what they read, take their addresses from elsewhere, or are local.
_WRAPPERS = re.compile(
    r".*::.*|.*cached?|async.*|dask|data|dir|file|generic|git|libarchive|local|reference|tar|zip"
)


@dataclass(frozen=True)
class Url:
    """The parts of a URL.

    The `login` ends in its @ and the `query` starts with its ?. Both are secret.
    """

    scheme: str
    host: str
    # What follows the host's slash.
    key: str = ""
    login: str = field(default="", repr=False)
    query: str = field(default="", repr=False)

    @classmethod
    def parse(cls, text: str) -> "Url":
        """Split a URL, and refuse one that cannot be read safely as it is."""
        # LOGIN is made for running text, where a space ends a URL. Here a password may have one.
        login = re.compile(LOGIN).match(text.replace(" ", "_"), text.index("://") + 3)
        scheme, _, rest = text.partition("://")
        scheme, size = scheme.lower(), len(login[0]) if login else 0
        secret, rest, query = rest[:size], rest[size:], ""
        is_web = scheme in ("http", "https")
        rest = rest.partition("#")[0] if is_web else rest
        if start := re.search(r"\?" if is_web else QUERY, rest):
            rest, query = rest[: start.start()], rest[start.start() :]
        host, _, key = rest.partition("/")
        url = cls(scheme, host, key, secret, query)
        if _WRAPPERS.fullmatch(scheme):
            raise InputError(
                f"{url.plain}: a chained, caching or local protocol is not read.\n"
                "Give the file's own URL or path. Archives are recognised by their content."
            )
        if not is_web and re.search(r"[*?]", host):
            raise InputError(f"{url.plain}: the name of a bucket or host cannot be a glob")
        if query and not is_web:
            raise InputError(f"{url.plain}: only an http or https URL can have a query string")
        return url

    @property
    def root(self) -> str:
        return f"{self.scheme}://{self.host}/"

    @property
    def plain(self) -> str:
        """The URL without its secrets."""
        return self.root + self.key

    @property
    def shown(self) -> str:
        """The name of its file in messages.

        Any parameter may be a secret, so a digest tells URLs apart that differ only in them.
        """
        digest = sha256(self.query.encode(errors="replace")).hexdigest()[:12]
        return f"{self.plain}#{digest}" if self.query else self.plain

    @property
    def secret(self) -> str:
        """The whole URL, which is only for the server."""
        return f"{self.scheme}://{self.login}{self.host}/{self.key}{self.query}"
