"""S3 through the client of s3fs, whose own `cat_file` cannot insist on one version of an object."""

import re
from collections.abc import Callable, Coroutine
from typing import Any

import fsspec.asyn
import fsspec.config

from sqltopn.input.stores.base import changed
from sqltopn.input.stores.remote.failures import BadStatus
from sqltopn.input.stores.remote.requests import AT_ONCE
from sqltopn.input.stores.remote.server import Entries, Server, Status


class S3(Server):
    checks_its_reads = True
    lists_deep = True

    def status(self, key: str) -> Status | None:
        found = self._call("head_object", Key=key)
        return _status(found["ContentLength"], found)

    def page(self, folder: str, deep: bool, after: str | None) -> tuple[Entries, str | None]:
        options = {} if deep else {"Delimiter": "/"}
        options |= {"ContinuationToken": after} if after else {}
        found, entries = self._call("list_objects_v2", Prefix=folder, **options), Entries()
        for listed in found.get("CommonPrefixes", ()):
            entries[listed["Prefix"].removeprefix(folder)] = None
        for listed in found.get("Contents", ()):
            is_marker = listed["Key"].endswith("/")
            status = None if is_marker else _status(listed["Size"], listed)
            entries[listed["Key"].removeprefix(folder)] = status
        return entries, found["NextContinuationToken"] if found.get("IsTruncated") else None

    def read(self, key: str, status: Status, start: int, end: int) -> bytes:
        options = {"IfMatch": status.version} if status.version else {}
        try:
            found = self._call("get_object", Key=key, Range=f"bytes={start}-{end - 1}", **options)
        except BadStatus as failure:
            if failure.status not in (404, 412, 416):
                raise
            found = None
        # Some servers ignore IfMatch.
        if not found or _status(status.size, found) != status:
            raise changed(self.url.root + key)
        return bytes(found["Body"])

    def _call(self, operation: str, **parameters: Any) -> Any:
        # Our caller tries again. Left alone, s3fs and botocore would each multiply its tries.
        config = {"max_pool_connections": AT_ONCE, "retries": {"total_max_attempts": 1}}
        config |= fsspec.config.conf.get("s3", {}).get("config_kwargs", {})
        system = self.system(config_kwargs=config)
        system.retries = 1
        try:
            return fsspec.asyn.sync(
                system.loop, _in_full, system._call_s3, operation, self.url.host, parameters
            )
        except OSError as failure:
            if not (response := getattr(failure.__cause__, "response", None)):
                raise
            code = response["Error"].get("Code", "")
            status = response["ResponseMetadata"]["HTTPStatusCode"]
            raise BadStatus(status, code if re.fullmatch("[A-Za-z]+", code) else "") from None


async def _in_full(
    call: Callable[..., Coroutine[Any, Any, Any]],
    operation: str,
    bucket: str,
    parameters: dict[str, Any],
) -> Any:
    response = await call(operation, Bucket=bucket, **parameters)
    if body := response.get("Body"):
        try:
            response["Body"] = await body.read()
        finally:
            body.close()
    return response


def _status(size: int, response: dict[str, Any]) -> Status:
    """Some servers quote the tag in one kind of response and not in another."""
    tag = response.get("ETag", "").strip('"')
    return Status(size, f'"{tag}"', tag) if tag else Status(size)
