"""Say how the files were read, in a sentence for each layout."""

import re
from collections.abc import Iterator

from sqltopn.formats.base import Part
from sqltopn.formats.delimited.part import Delimited
from sqltopn.formats.text_part import TextPart
from sqltopn.model.account import first_and_others
from sqltopn.model.numbers import plural
from sqltopn.reader.dataset import Dataset

# Any other format is called after its class.
_FORMATS = {
    "Delimited": "Text",
    "Json": "JSON",
    "Lines": "Lines of text",
    "Sheet": "A workbook's sheet",
}
_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", " ": "spaces", "|": "bars"}
_FRAMINGS = {"newline_delimited": "one object a line", "array": "an array of objects"}
_MOST_LAYOUTS = 4


def sentences(dataset: Dataset) -> list[str]:
    """Describe the layouts. If there are several, each sentence starts with its files."""
    parts = {part.file.name: part for part in dataset.parts}
    layouts: dict[str, list[str]] = {}
    for name, part in parts.items():
        layouts.setdefault(", ".join(_facts(part, dataset)), []).append(name)
    if len(layouts) == 1:
        return [f"{layout}." for layout in layouts]
    found = [f"{first_and_others(names)}: {layout}." for layout, names in layouts.items()]
    if len(found) > _MOST_LAYOUTS + 1:
        found[_MOST_LAYOUTS:] = [f"The other files have {len(found) - _MOST_LAYOUTS:,} layouts."]
    return found


def _facts(part: Part, dataset: Dataset) -> Iterator[str]:
    """Yield the name of a file's format, and then whatever else was found out about it."""
    form, options = part.table.format, dataset.options
    if not part.table.columns:
        yield "Empty"
        return
    name = _FORMATS.get(form) or re.sub("(?<=[a-z])(?=[A-Z])", " ", form).capitalize()
    if isinstance(part, Delimited) and form == "Delimited" and part.layout.width > 1:
        mark = part.layout.dialect.delimiter
        name = f"{'CSV' if mark in ',;' else name} separated by {_SEPARATORS.get(mark, repr(mark))}"
    yield name
    if isinstance(part, Delimited):
        yield _header(part.original or part, "row" if form == "Sheet" else "line", dataset)
    # A part that was mended is a copy, and only the original knows how JSON was framed.
    original = getattr(part, "original", None) or part
    if framing := _FRAMINGS.get(getattr(original, "framing", "")):
        yield framing
    if isinstance(part, TextPart):
        if not part.text.is_utf8:
            yield f"encoded as {part.text.encoding}"
        if part.text.compression:
            yield f"compressed with {part.text.compression}"
        if options.skip_lines:
            yield f"{plural(options.skip_lines, 'line')} skipped at the top"
    if part.is_cached:
        yield "from the cache"


def _header(part: Delimited, unit: str, dataset: Dataset) -> str:
    """Say where the header is. `unit` is "line" or, in a workbook, "row"."""
    if not part.layout.header:
        return "no header"
    last, height = part.span.line_at(part.layout.start - 2), dataset.options.header_rows or 1
    if height > 1:
        return f"header on {unit}s {last - height + 1:,} to {last:,}"
    return f"header on {unit} {last:,}"
