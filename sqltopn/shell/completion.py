"""Complete keywords, functions, tables, columns, dot commands and paths."""

import re
from collections.abc import Iterable, Iterator

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

from sqltopn.adhoc.reports import list_reports
from sqltopn.model.schema import Kind
from sqltopn.runtime.sql import identifier, render
from sqltopn.shell.commands import MODES, REGISTRY, columns_by_table
from sqltopn.shell.state import Shell

_WORD = re.compile(r'(?:"[^"]*|\w*)$')
_BEFORE_A_TABLE = re.compile(r"(?i)\b(from|join|describe|summarize|with_file\s*\.)\s*$")


class ShellCompleter(Completer):
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        words = shell.session.engine.rows(render("shell/vocabulary"))
        self._vocabulary = [(word, sort) for word, sort, _ in words]
        self._reserved = {word for word, _, reserved in words if reserved}
        self._tables: dict[str, dict[str, str]] = {}

    def refresh(self) -> None:
        self._tables = columns_by_table(self._shell)

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterable[Completion]:
        before = document.text_before_cursor
        if before.lstrip().startswith("."):
            return self._for_command(before.lstrip(), event)
        if before.count("'") % 2:
            return ()
        typed = _WORD.search(before if before.count('"') % 2 else before.rpartition('"')[2])
        word = typed[0] if typed else ""
        return self._matching(
            word, self._for_sql(document.text, before[: len(before) - len(word)], word)
        )

    def _for_sql(self, text: str, before: str, word: str) -> Iterator[tuple[str, str]]:
        tables = [(self._quoted(name), "table") for name in self._tables]
        if _BEFORE_A_TABLE.search(before):
            yield from tables
            return
        mentioned = [name for name in self._tables if name.lower() in text.lower()] or list(
            self._tables
        )
        yield from (
            (self._quoted(column), table) for table in mentioned for column in self._tables[table]
        )
        if not before.endswith("."):
            yield from tables
            for name, sort in self._vocabulary if word else ():
                yield (name.upper() if word.isupper() else name), sort

    def _for_command(self, line: str, event: CompleteEvent) -> Iterable[Completion]:
        name, *arguments = line.split(" ")
        if not arguments:
            return self._matching(
                name, ((f".{c.name}", c.action.__doc__ or "") for c in REGISTRY.values())
            )
        word, first = arguments[-1], len(arguments) == 1
        choices: Iterable[str]
        if name in (".look", ".top", ".compare", ".schema"):
            choices = self._tables if first else self._tables.get(arguments[0], ())
        elif name in (".read", ".export") or (name == ".attach" and not first):
            path = Document(word.rpartition("=")[2])
            return PathCompleter(expanduser=True).get_completions(path, event)
        else:
            reports = [report.name for report in list_reports()]
            fixed: dict[str, Iterable[str]] = {
                ".mode": MODES,
                ".timer": ["on", "off"],
                ".report": reports,
                ".attach": list(Kind),
            }
            choices = fixed.get(name, [])
        return self._matching(word, ((str(choice), "") for choice in choices))

    def _quoted(self, name: str) -> str:
        plain = name.isidentifier() and name.lower() not in self._reserved
        return name if plain else identifier(name)

    @staticmethod
    def _matching(word: str, choices: Iterable[tuple[str, str]]) -> Iterator[Completion]:
        offered = set()
        for text, sort in choices:
            if text.strip('"').lower().startswith(word.strip('"').lower()) and text not in offered:
                offered.add(text)
                yield Completion(text, -len(word), display_meta=sort)
