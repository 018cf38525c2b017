"""Chinese is written without spaces, so a segmenter puts them between its words."""

import re
from functools import lru_cache

from sqltopn.errors import InputError, missing_extra

HAN = "[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af]"
_RUN = f"{HAN}+"
# The first bytes of those characters in UTF-8. Others start with some of them too.
_FIRST_BYTES = b"\xe3\xe4\xe5\xe6\xe7\xe8\xe9\xef\xf0"
_NARROWEST_MARGIN = 30


def may_be_chinese(block: bytes) -> bool:
    """Tell quickly, without decoding, whether a block needs a closer look."""
    return not block.isascii() and any(map(block.__contains__, _FIRST_BYTES))


def has_chinese(text: str) -> bool:
    return re.search(_RUN, text) is not None


def is_hard_wrapped(start: str) -> bool:
    """Tell from a Chinese text's start whether its lines end at a margin, even in a word.

    They do if most are about as wide as the median, as those of a list of posts are not.
    """
    if "，" not in start and "。" not in start:
        return False
    # These lines end between two Chinese characters, each of which is two columns wide.
    ends = re.finditer(f"(?m)^(.*{HAN})(?=\r?\n{HAN})", start)
    widths = sorted(2 * len(end[1]) - len(end[1].encode("ascii", "ignore")) for end in ends)
    margin = widths[len(widths) // 2] if len(widths) > 1 else 0
    at_margin = sum(abs(width - margin) <= margin // 12 for width in widths)
    return margin >= _NARROWEST_MARGIN and at_margin > 0.8 * len(widths)


def segmented(text: str, file: str, is_wrapped: bool) -> str:
    """Put spaces around each Chinese word. If the text `is_wrapped`, its lines are joined first."""
    text = re.sub(f"(?<={HAN})\r?\n(?={HAN})", "", text) if is_wrapped else text
    try:
        return re.sub(_RUN, lambda run: _words_of(run[0]), text)
    except ImportError:
        need = f"{file} has Chinese text. Finding its words"
        raise InputError(missing_extra(need, "rjieba", "text")) from None


@lru_cache(maxsize=2**20)
def _words_of(run: str) -> str:
    """Segment one run of Chinese characters. Phrases recur, so the results are kept."""
    import rjieba  # It takes a while to load its dictionary.

    return f" {' '.join(rjieba.cut(run))} "
