"""A web server's access log."""

import random
import time
from itertools import accumulate

from cells import asked, top_ten
from workloads import LINES, workload

_AGENTS = [
    "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/126.0.0.0 Safari/537.36",
    "curl/8.5.0",
]
_PATHS, _MARCH = 20_000, 1_772_323_200


@workload("access-log", LINES)
def access_log(data, folder):
    chance, lines = random.Random(1), data.rows // 5
    weights = list(accumulate(1 / rank for rank in range(1, _PATHS + 1)))
    with (folder / "access.log").open("w") as log:
        for at, page in enumerate(chance.choices(range(_PATHS), cum_weights=weights, k=lines)):
            when = time.strftime("%d/%b/%Y:%H:%M:%S +0100", time.gmtime(_MARCH + at // 4))
            query = f"?id={chance.randrange(10**6)}" * (at % 4 == 0)
            referrer = "https://example.com/" if at % 3 else "-"
            log.write(
                f'198.51.100.{chance.randrange(256)} - - [{when}] "GET /pages/{page}{query} '
                f'HTTP/1.1" {404 if at % 50 == 0 else 200} {chance.randrange(50_000)} '
                f'"{referrer}" "{chance.choice(_AGENTS)}"\n'
            )


_PATH = """regexp_extract(line, '^[^"]*"[A-Z]+ ([^ ?]*)', 1)"""
_MINUTE = (
    r"strftime(strptime(regexp_extract(line, '^[^[]*\[([^ ]*)', 1), '%d/%b/%Y:%H:%M:%S'), "
    "'%Y-%m-%d %H:%M')"
)

LOGS = [
    asked("log paths", "access-log", "top DATA --by path", top_ten(_PATH, "count(*)"), 1.5, ()),
    asked(
        "log minutes",
        "access-log",
        "top DATA --by time:minute",
        top_ten(_MINUTE, "count(*)"),
        peers=(),
    ),
]
