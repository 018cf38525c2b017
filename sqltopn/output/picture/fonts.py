"""Find fonts for a picture's characters, and measure, cut and wrap its text."""

import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import accumulate

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from sqltopn.output.text import cell_len, safe_cell

# This font comes with matplotlib.
_FIRST_CHOICE = "DejaVu Sans"
# The width of a character that no font here has is guessed as this share of the font's size, for
# each cell that it takes in a terminal. Bold text is so many times wider.
_CELL_WIDTH, _BOLD = 0.62, 1.14


class Fonts:
    """The font `families` that can draw some texts, all but their `missing` characters."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.families: dict[str, FT2Font] = {}
        self.missing = {c for text in texts for c in safe_cell(text) if _needs_glyph(c)}
        self._width_of = cache(self._measure)
        self._use(_FIRST_CHOICE)
        if self.missing:
            self._use_installed()

    def _use(self, family: str) -> None:
        """Add a family, and cross off the characters that it has."""
        path = font_manager.findfont(font_manager.FontProperties(family=[family]))
        font = font_manager.get_font(path)
        self.families[family] = font
        self.missing = {c for c in self.missing if not font.get_char_index(ord(c))}

    def _use_installed(self) -> None:
        """Add each installed family that has a character that is still missing.

        It looks at the files, since matplotlib's own list can be out of date.
        """
        for path in sorted(font_manager.findSystemFonts(), key=_preference):
            with suppress(OSError, RuntimeError):  # It is damaged, or has only bitmaps.
                font = FT2Font(path)
                helps = any(font.get_char_index(ord(c)) for c in self.missing)
                # The last resort of macOS has a box for every character.
                if helps and "lastresort" not in font.family_name.lower():
                    font_manager.fontManager.addfont(path)
                    self._use(font.family_name)
            if not self.missing:
                return

    def width(self, text: str, size: float, bold: bool = False) -> float:
        return sum(map(self._width_of, text)) * size * (_BOLD if bold else 1)

    def _measure(self, character: str) -> float:
        """Return a character's width, as a share of the font's size."""
        for font in self.families.values():
            if font.get_char_index(ord(character)):
                font.set_size(100, 72)
                return font.load_char(ord(character)).linearHoriAdvance / 65536 / 100
        return cell_len(character) * _CELL_WIDTH

    def _fitting(self, text: str, size: float, room: float, bold: bool) -> int:
        """Count how many of the text's first characters fit in the room."""
        widths = accumulate(self.width(character, size, bold) for character in text)
        return next((count for count, width in enumerate(widths) if width > room), len(text))

    def cut(self, text: str, size: float, room: float, bold: bool = False) -> str:
        """Cut the middle out of a text that is too wide, since long keys often start alike."""
        text = safe_cell(text)
        if self._fitting(text, size, room + 0.01, bold) == len(text):
            return text
        start = self._fitting(text, size, room * 0.6, bold)
        end = self._fitting(text[::-1], size, room * 0.4 - size, bold)
        return f"{text[:start]}…{text[len(text) - end :]}"

    def wrap(self, text: str, size: float, room: float, bold: bool = False) -> Iterator[str]:
        """Yield the lines of a text, broken at spaces where it has any."""
        text = safe_cell(text)
        while text:
            end = self._fitting(text, size, room, bold)
            if end < len(text):
                end = text.rfind(" ", 0, end + 1) + 1 or end
            yield text[:end].rstrip()
            text = text[end:]


def _needs_glyph(character: str) -> bool:
    """Tell whether a character is drawn. Joiners and selectors only change their neighbours."""
    is_selector = unicodedata.name(character, "").startswith("VARIATION SELECTOR")
    return unicodedata.category(character) != "Cf" and not is_selector


def _preference(path: str) -> tuple[bool, bool, str]:
    """Sort font files so that regular sans-serif faces come first, like the other text."""
    name = path.rpartition("/")[2].lower()
    return "serif" in name or "mono" in name, "regular" not in name, name
