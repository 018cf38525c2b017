"""What a word is, and the SQL that finds words and n-grams in blocks of text."""

import unicodedata
from typing import NamedTuple

from sqltopn.runtime.sql import literal, literals, render

# A mark belongs to the letter before it. On its own, as after an emoji, it starts no word.
# Soft hyphens and the joiners of Persian and Hindi are invisible, and do not end one.
_WORD = r"[\pL\pN][\pL\pM\pN]*(?:['’\xad\x{200c}\x{200d}][\pL\pN][\pL\pM\pN]*)*"
# Python's white space, other than line breaks and the plain space.
_ODD_SPACE = (
    r"\t\v\f\x1c-\x1f\x85\xa0\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}"
)
_SPACE = f"[ {_ODD_SPACE}]"
# What may stand between the words of an n-gram: white space with at most one line break.
_GAP = rf"(?:{_SPACE}+|{_SPACE}*(?:\r\n?|\n){_SPACE}*)"
# Text from a PDF has these in place of their letters.
_LIGATURES = {ligature: unicodedata.normalize("NFKC", ligature) for ligature in "ﬀﬁﬂﬃﬄﬅﬆ"}


def as_stop_word(word: str) -> str:
    """Spell a word in Python just as the SQL here spells it in lower case."""
    spelled = word.translate(str.maketrans(_LIGATURES | {"’": "'", "İ": "i"}))
    return unicodedata.normalize("NFC", spelled.lower())


def _without_ligatures(text: str) -> str:
    """Give SQL that spells ligatures as their letters. Text in ASCII has none."""
    spelled = text
    for ligature, letters in _LIGATURES.items():
        spelled = f"replace({spelled}, '{ligature}', '{letters}')"
    return f"if(strlen({text}) = length({text}), {text}, {spelled})"


def _lowered(text: str) -> str:
    """Give SQL for a text in lower case.

    Greek writes its small sigma differently at the end of a word, and DuckDB's lower() does not.
    """
    ending = rf"regexp_replace({text}, '([\pL\pM])Σ( |$)', '\1ς\2', 'g')"
    return f"nfc_normalize(lower(if(contains({text}, 'Σ'), {ending}, {text})))"


class Wording(NamedTuple):
    """What is counted: runs of `size` words, none of them among the `stop_words`."""

    size: int = 1
    keep_case: bool = False
    stop_words: frozenset[str] = frozenset()

    def select(self, texts: str, kept: str) -> str:
        """Give a SELECT of each word or n-gram, as `cell_1`, in the column `text` of `texts`.

        The `kept` columns of `texts` go with it.
        """
        more = f"(?:{_GAP}{_WORD}){{{self.size - 1},}}" if self.size > 1 else ""
        letters = _without_ligatures("phrase")
        spelled = f"nfc_normalize(replace(replace({letters}, '’', ''''), chr(173), ''))"
        words = {"word_1": "phrase"}
        if self.size > 1:
            gaps = rf"[ \r\n{_ODD_SPACE}]{{2,}}|[\r\n{_ODD_SPACE}]"
            spelled = f"regexp_replace({spelled}, '{gaps}', ' ', 'g')"
            # Each place in the n-gram is the phrase's list of words, shifted by one more.
            words = {
                f"word_{at}": f"unnest(phrase[{at}:{at - self.size - 1}])"
                for at in range(1, self.size + 1)
            }
        cased = "phrase" if self.keep_case else _lowered("phrase")
        return render(
            "read/words",
            texts=texts,
            kept=kept,
            pattern=literal(_WORD + more),
            spelled=spelled,
            phrase=f"string_split({cased}, ' ')" if self.size > 1 else cased,
            words=", ".join(f"{sql} AS {name}" for name, sql in words.items()),
            joined=f"concat_ws(' ', {', '.join(words)})" if self.size > 1 else "word_1",
            wanted=" AND ".join(map(self._is_wanted, words)) if self.stop_words else "true",
        )

    def _is_wanted(self, word: str) -> str:
        """Give SQL for whether a word is no stop word, whatever its case."""
        stop_words = f"SELECT unnest({literals(sorted(self.stop_words))})"
        return f"{_lowered(word) if self.keep_case else word} NOT IN ({stop_words})"
