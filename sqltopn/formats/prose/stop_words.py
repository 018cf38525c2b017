"""The words that --stop-words leaves out."""

import os
import re
from collections.abc import Sequence

from sqltopn.errors import InputError, UsageError, missing_extra
from sqltopn.formats.prose.words import as_stop_word


def stop_words_in(lists: Sequence[str], encoding: str) -> frozenset[str]:
    """Collect the words of some lists. Each is a file or, failing that, a language."""
    words = (
        _of_file(name, encoding) if os.path.exists(name) else _of_language(name) for name in lists
    )
    return frozenset(as_stop_word(word) for some in words for word in some if word)


def _of_file(path: str, encoding: str) -> list[str]:
    """Read a file's words. A comment starts with # or, as in Snowball's lists, with a bar."""
    try:
        with open(path, encoding=encoding) as lines:
            return re.split(r"[\s,;\"\ufeff]+", re.sub("[#|].*", "", lines.read()))
    except UnicodeError:
        raise InputError(f"{path}: save these stop words as {encoding}, like the text") from None


def _of_language(language: str) -> list[str]:
    """Give the list that the package stop-words has for a language's name or code."""
    no_file = f"--stop-words: no file is called {language}"
    if not language.isalpha():
        raise UsageError(no_file)
    try:
        import stop_words  # type: ignore[import-untyped]
    except ImportError:
        need = f"{no_file}, and a language's list"
        raise UsageError(missing_extra(need, "stop-words", "text")) from None
    try:
        return list(stop_words.get_stop_words(language.lower()))
    except stop_words.StopWordError:
        languages = ", ".join(sorted(stop_words.LANGUAGE_MAPPING))
        raise UsageError(f"{no_file}, and the languages are {languages}") from None
