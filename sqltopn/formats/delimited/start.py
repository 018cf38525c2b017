"""Read the first lines of a file that hold anything."""

import re
from typing import NamedTuple

from sqltopn.formats.span import count_lines
from sqltopn.formats.text_file import LONGEST_LINE, TextFile, not_text, too_long
from sqltopn.values.text import WHITESPACE

START_SIZE = 2**16
END_MARKS = b"\0\x1a"


class Start(NamedTuple):
    """`data` begins `offset` bytes in. Of the lines before it, only the first are kept `above`."""

    offset: int = 0
    lines: int = 0
    above: bytes = b""
    data: bytes = b""

    def past(self, more: bytes) -> "Start":
        above = self.above + more if self.offset < START_SIZE else self.above
        return Start(self.offset + len(more), self.lines + count_lines(more), above)


def read_start(text: TextFile, skip_lines: int) -> Start:
    """About 64 KB of whole lines, after those that are to be skipped and any long blank stretch."""
    start, name = Start(), text.file.name
    with text.open() as stream:

        def read(size: int) -> str:
            lines = stream.read(size) + stream.readline(LONGEST_LINE + 2)
            if len(lines) > LONGEST_LINE // 4:
                for number, line in enumerate(lines.encode().splitlines(), start.lines + 1):
                    if len(line) > LONGEST_LINE:
                        raise too_long(f"{name}:{number}")
            return lines

        while start.lines < skip_lines and (line := read(0)):
            start = start.past(line.encode())
        while (lines := read(START_SIZE)) and not lines.strip("\r\n").strip(WHITESPACE + ",;|"):
            start = start.past(lines.encode())
        if len(lines) >= START_SIZE > 2 * len(lines.lstrip()):
            lines += read(START_SIZE)
    data = lines.encode().rstrip(END_MARKS)
    # NULs at the end are only filling, unless other control characters come with them.
    if b"\0" in data[:1024] or ("\0" in lines[:1024] and re.search(rb"[\x02-\x08\x7f]", data)):
        raise not_text(name, text.encoding, b"\0")
    return start._replace(data=data)
