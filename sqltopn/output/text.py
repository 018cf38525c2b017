"""Show any text on a terminal as text, and line it up."""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple

# Controls, direction overrides, the surrogates of undecodable bytes, and two that XML forbids.
# Patterns with these are slow to compile, so that is left until they are needed.
_HAZARDS = "\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff"
BOLD, DIM, RED, YELLOW, CYAN = "1", "2", "31", "33", "36"


def _spelled(found: re.Match[str]) -> str:
    return found[0].encode("unicode_escape").decode()


def safe_cell(text: str) -> str:
    """Spell out every character that could move the cursor or hide other text."""
    return re.sub(f"[\t\n{_HAZARDS}]", _spelled, text)


def safe_cells(cells: Sequence[str | None], missing: str) -> list[str]:
    """Make a column safe. Most need no change, which one look at all of its cells shows."""
    texts = [missing if cell is None else cell for cell in cells]
    return texts if "".join(texts).isprintable() else list(map(safe_cell, texts))


def safe_lines(text: str) -> str:
    """Make text safe as `safe_cell` does, but let tabs and line feeds keep their meaning."""
    return text if text.isprintable() else re.sub(f"[{_HAZARDS}]", _spelled, text)


def cell_len(text: str) -> int:
    """Return the number of terminal cells that the text takes."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len  # Loading Rich would be 3% of a small run.

    return cell_len(text)


def fit(text: str, width: int, right: bool = False) -> str:
    """Pad the text to `width` terminal cells, or cut it with an ellipsis."""
    spare = width - cell_len(text)
    if spare < 0:
        from rich.cells import set_cell_size

        return set_cell_size(text, width - 1) + "…"
    return " " * spare + text if right else text + " " * spare


def widest(texts: Iterable[str]) -> int:
    return max(map(cell_len, texts), default=0)


class Screen(NamedTuple):
    """Where text is going. With no `width`, it is a pipe or a file, and nothing is cut."""

    width: int | None = None
    colour: bool = False

    @classmethod
    def of_stdout(cls) -> "Screen":
        if not sys.stdout or not sys.stdout.isatty():
            return cls()
        plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
        return cls(os.get_terminal_size(sys.stdout.fileno()).columns or 80, not plain)

    def paint(self, text: str, style: str) -> str:
        """Give the text a style, such as `BOLD`, if there is one and the screen has colours."""
        return f"\x1b[{style}m{text}\x1b[0m" if self.colour and style and text.strip() else text
