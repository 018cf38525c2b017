"""What can go wrong with S3."""

from collections import Counter

import pytest
from contents import as_parquet, large_table
from helpers import ranked, summed
from servers import KEY, SECRET, cut_short
from werkzeug.wrappers import Response

from sqltopn import InputError

TABLE = "k,n\na,1\nb,2\na,4\n"
BY_K = summed("n", by="k")


def error(status, code):
    body = f"<Error><Code>{code}</Code><Message>{KEY} {SECRET}</Message></Error>"
    return Response(body, status)


def test_missing_bucket_is_named(s3):
    for given in ("s3://nowhere/in", "s3://nowhere", "s3://nowhere/*.csv"):
        with pytest.raises(InputError, match=r"s3://nowhere/.*: not found \(NoSuchBucket\)"):
            ranked("words", given)


@pytest.mark.parametrize("refused", ["all", "reading"])
def test_refused_access_is_not_tried_again_and_shows_no_setting(s3, refused):
    def refuse(seen, _):
        return error(403, "AccessDenied") if refused == "all" or "Range" in seen.headers else None

    s3.meddle = refuse
    with pytest.raises(InputError, match="s3://bucket/t: access is refused") as raised:
        ranked("table", s3.put("t", TABLE), BY_K)
    assert not any(secret in str(raised.value) for secret in (KEY, SECRET, "127.0.0.1"))
    assert len(s3.log) == 2


def test_rights_to_one_prefix_are_enough(s3):
    def refuse(seen, _):
        is_inside = "t/data/" in seen.path + seen.query.replace("%2F", "/")
        return None if is_inside else error(403, "AccessDenied")

    s3.put("t/data/a.csv", TABLE)
    s3.meddle = refuse
    for given in ("s3://bucket/t/data", "s3://bucket/t/data/*.csv"):
        assert ranked("table", given, BY_K) == [("a", 5), ("b", 2)]


def test_passing_failures_are_tried_again(s3):
    def fail_at_first(seen, response):
        tries[key := (seen.method, seen.path, seen.query)] += 1
        if tries[key] == 1:
            return error(503, "SlowDown")
        return cut_short(response) if tries[key] == 2 and "Range" in seen.headers else None

    tries, s3.meddle = Counter(), fail_at_first
    s3.put("in/t", TABLE)
    assert ranked("table", "s3://bucket/in/", BY_K) == [("a", 5), ("b", 2)]
    assert len(s3.downloads) == 3


def test_retry_after_is_heeded(s3):
    s3.meddle = lambda *_: Response(status=503, headers={"Retry-After": "120"})
    with pytest.raises(InputError, match=r"answers 503 .*; try again in 120 seconds"):
        ranked("table", s3.put("t", TABLE), BY_K)
    assert len(s3.log) == 1


@pytest.mark.parametrize("pack", [str.encode, as_parquet])
def test_cut_response_is_an_error(s3, pack):
    def cut(seen, response):
        return cut_short(response) if "Range" in seen.headers and len(s3.downloads) > 2 else None

    s3.meddle = cut
    with pytest.raises(InputError) as raised:
        ranked("table", s3.put("t", pack(large_table()[0])), BY_K)
    assert str(raised.value) == "s3://bucket/t: the download was cut short; gave up after 3 tries"


@pytest.mark.parametrize("when", ["between ranges", "after the last"])
@pytest.mark.parametrize("given", ["in/t", "in"])
def test_object_that_is_replaced_during_the_run_is_an_error(s3, when, given):
    def replace_it(seen, _):
        if "Range" in seen.headers:
            with s3.lock:
                s3.put("in/t", content.replace("1", "2"))

    content, s3.meddle = large_table()[0] if when == "between ranges" else TABLE, replace_it
    s3.put("in/t", content)
    s3.put("in/u", "")
    with pytest.raises(InputError, match="s3://bucket/in/t: changed during the run"):
        ranked("table", f"s3://bucket/{given}", BY_K)
