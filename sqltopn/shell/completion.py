"""Complete keywords, functions, tables, columns, dot commands and paths."""

import re
from collections.abc import Iterable, Iterator, Mapping

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

from sqltopn.adhoc.reports import REPORTS
from sqltopn.model.schema import Kind
from sqltopn.runtime.sql import identifier, render
from sqltopn.shell.state import MODES, Shell
from sqltopn.shell.tables import columns_by_table

_WORD = re.compile(r'(?:"[^"]*|\w*)$')
_BEFORE_A_TABLE = re.compile(r"(?i)\b(from|join|describe|summarize|with_file\s*\.)\s*$")


class ShellCompleter(Completer):
    """Offers completions for the text before the cursor, when the user presses Tab."""

    def __init__(self, shell: Shell, commands: Mapping[str, str]) -> None:
        self._shell, self._commands = shell, commands
        words = shell.session.engine.rows(render("shell/vocabulary"))
        self._vocabulary = [(word, sort) for word, sort, _ in words]
        self._reserved = {word for word, _, reserved in words if reserved}
        self._tables: dict[str, dict[str, str]] = {}

    def refresh(self) -> None:
        """Read the names of tables and columns again, since a statement may have changed them."""
        self._tables = columns_by_table(self._shell)

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterable[Completion]:
        """Complete a dot command, or a word of SQL unless the cursor is inside a string."""
        before = document.text_before_cursor
        if before.lstrip().startswith("."):
            return self._for_command(before.lstrip(), event)
        if before.count("'") % 2:
            return ()
        # The word starts at an open double quote, or else somewhere after the last closed one.
        typed = _WORD.search(before if before.count('"') % 2 else before.rpartition('"')[2])
        word = typed[0] if typed else ""
        return self._matching(
            word, self._for_sql(document.text, before[: len(before) - len(word)], word)
        )

    def _for_sql(self, text: str, before: str, word: str) -> Iterator[tuple[str, str]]:
        """Yield the names that could follow the text `before`, each with a label for the menu.

        After FROM those are tables. Elsewhere the columns of the tables that the `text` mentions
        come first, then tables, and once a `word` is begun, keywords and functions.
        """
        tables = [(self._quoted(name), "table") for name in self._tables]
        if _BEFORE_A_TABLE.search(before):
            yield from tables
            return
        mentioned = [name for name in self._tables if name.lower() in text.lower()]
        for table in mentioned or self._tables:
            yield from ((self._quoted(column), table) for column in self._tables[table])
        if not before.endswith("."):
            yield from tables
            if word:
                for name, sort in self._vocabulary:
                    yield (name.upper() if word.isupper() else name), sort

    def _for_command(self, line: str, event: CompleteEvent) -> Iterable[Completion]:
        """Complete the name of a dot command, or its argument: a table, column, path or choice."""
        name, *arguments = line.split(" ")
        if not arguments:
            return self._matching(name, self._commands.items())
        word, first = arguments[-1], len(arguments) == 1
        choices: Iterable[str]
        if name in (".look", ".top", ".compare", ".schema"):
            choices = self._tables if first else self._tables.get(arguments[0], ())
        elif name in (".read", ".export") or (name == ".attach" and not first):
            path = Document(word.rpartition("=")[2])
            return PathCompleter(expanduser=True).get_completions(path, event)
        else:
            fixed: dict[str, Iterable[str]] = {
                ".mode": MODES,
                ".timer": ["on", "off"],
                ".report": sorted(REPORTS),
                ".attach": list(Kind),
            }
            choices = fixed.get(name, [])
        return self._matching(word, ((str(choice), "") for choice in choices))

    def _quoted(self, name: str) -> str:
        """Quote a name only if SQL needs that."""
        plain = name.isidentifier() and name.lower() not in self._reserved
        return name if plain else identifier(name)

    @staticmethod
    def _matching(word: str, choices: Iterable[tuple[str, str]]) -> Iterator[Completion]:
        """Offer, once each, the choices that start with the word, ignoring case and quotes."""
        offered = set()
        for text, sort in choices:
            if text.strip('"').lower().startswith(word.strip('"').lower()) and text not in offered:
                offered.add(text)
                yield Completion(text, -len(word), display_meta=sort)
