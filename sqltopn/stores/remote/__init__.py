"""Files on servers, through fsspec. This package contacts only the URLs that users give.

`finding.py` turns a `Url` into files: by the rules for folders, or over HTTP by `web.py`. The store
of each is a `Remote`, whose `Download` keeps the ranges that have been fetched. A `Server` makes
one request. `requests.py` runs many at once, and `failures.py` retries them.
"""
