"""Chinese is written without spaces, so a segmenter puts them between its words."""

import re
from functools import lru_cache

from sqltopn.errors import InputError, missing_extra

_RUN = "[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af]+"
# The first bytes of those characters in UTF-8. Others start with some of them too.
_FIRST_BYTES = b"\xe3\xe4\xe5\xe6\xe7\xe8\xe9\xef\xf0"


def may_be_chinese(block: bytes) -> bool:
    return not block.isascii() and any(map(block.__contains__, _FIRST_BYTES))


def has_chinese(text: str) -> bool:
    return re.search(_RUN, text) is not None


def segmented(text: str, file: str) -> str:
    try:
        return re.sub(_RUN, lambda run: _words_of(run[0]), text)
    except ImportError:
        need = f"{file} has Chinese text. Finding its words"
        raise InputError(missing_extra(need, "rjieba", "text")) from None


@lru_cache(maxsize=2**20)
def _words_of(run: str) -> str:
    import rjieba  # It takes a while to load its dictionary.

    return f" {' '.join(rjieba.cut(run))} "
