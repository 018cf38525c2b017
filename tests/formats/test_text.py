"""The kinds `text` and `lines`, held against plain Python."""

import gzip
import os
import re
import subprocess
import sys
import unicodedata
from collections import Counter
from dataclasses import replace
from itertools import groupby

import duckdb
import pytest
import rjieba
from helpers import cli, cli_json, ranked, write

import sqltopn
from sqltopn import InputError, Question, ReadOptions, UsageError
from sqltopn.formats.prose import blocks, chinese
from sqltopn.stores.base import File
from sqltopn.stores.held import Held

ALL = Question(n="all")
WORDS = [
    "the",
    "The",
    "cat",
    "didn't",
    "didn’t",
    "café",
    "cafe\u0301",
    "ΟΔΟΣ",
    "οδος",
    "42",
    "हिन्दी",
]
WORDS += ["rock'n'roll", "我们喜欢喝茶", "北京", "a"]
GAPS = [" "] * 12 + [
    "\n",
    "\r\n",
    "\r",
    "\n\n",
    " \r\n \r\n",
    "\t",
    "\xa0",
    "\u3000",
    " " * 9 + "\n",
]
GAPS += [", ", ". ", "-", "—", "。", '"', " '", "' ", "_", " ❤️ ", "\ufeff", "\0 "]
LINES = [
    "",
    " ",
    "GET /a",
    "GET /a ",
    '"x", said',
    '"',
    "a\tb",
    "é",
    "e\u0301",
    "line",
    "a\rb",
    ",",
]
LINES += ["\\", "NULL", "#", "\ufeffa", "Total"]


def sort_of(character):
    if "\u4e00" <= character <= "\u9fff":
        return "han"
    return "letter" if unicodedata.category(character)[0] in "LMN" else "other"


def phrases(text):
    """Lists of the words that only white space, with at most one line break, separates."""
    runs = groupby(text.replace("’", "'"), lambda c: sort_of(c) == "han")
    text = "".join(
        f" {' '.join(rjieba.cut(''.join(r)))} " if han else "".join(r) for han, r in runs
    )
    shape = "".join(
        "m" if unicodedata.category(c)[0] == "M" else "w" if sort_of(c) != "other" else c
        for c in text
    )
    found, end = [], 0
    for word in re.finditer("w[wm]*(?:'w[wm]*)*", shape):
        gap = text[end : word.start()]
        if not found or not gap.isspace() or len(re.findall("\r\n|\r|\n", gap)) > 1:
            found.append([])
        found[-1].append(unicodedata.normalize("NFC", text[word.start() : word.end()]))
        end = word.end()
    return found


def ngrams(text, size=1, keep_case=False, stop=()):
    return [
        " ".join(word if keep_case else word.lower() for word in words[at : at + size])
        for words in phrases(text)
        for at in range(len(words) - size + 1)
        if not any(word.lower() in stop for word in words[at : at + size])
    ]


def counted(result):
    assert len({key for _, key, _ in result.rows}) == len(result.rows)
    return Counter({key: count for _, key, count in result.rows})


def random_prose(chance):
    start = "Once upon a time. " * 30  # A NUL at the very start would make it a binary file.
    return start + "".join(chance.choice(WORDS) + chance.choice(GAPS) for _ in range(200))


@pytest.mark.seeds(5)
def test_text_agrees_with_plain_python_for_any_split_size(chance, runner):
    texts = [random_prose(chance) for _ in range(2)]
    write("in/a", texts[0])
    write("in/b", chance.choice([gzip.compress, bytes])(("\ufeff" + texts[1]).encode()))
    size, keep_case = chance.choice([1, 1, 2, 3]), chance.random() < 0.3
    stop = chance.choice([[], ["the", "didn't", "οδος"]])
    lists = write("stop", "THE\n# a cat\ndidn’t, ΟΔΟΣ\n") if stop else ()
    reading = ReadOptions(ngram=size, keep_case=keep_case, stop_words=lists)
    truth = Counter(gram for text in texts for gram in ngrams(text, size, keep_case, stop))
    assert counted(sqltopn.top("text", "in", ALL, reading=reading)) == truth
    job = replace(runner, split_size=chance.randrange(300, 900))
    result = sqltopn.map_reduce("text", "in", ALL, reading=reading, job=job)
    assert counted(result) == truth
    assert result.counters.splits > 2
    assert result.rows_read == truth.total()


@pytest.mark.seeds(12)
def test_no_cut_into_splits_and_blocks_loses_or_repeats_an_ngram(chance, monkeypatch):
    """Without DuckDB, so that thousands of cuts can be tried."""
    text, size = random_prose(chance)[480:], chance.choice([1, 2, 3, 5])
    file = Held(text.encode()).file("text")
    chunks, step = File.chunks, chance.randrange(1, 30)
    monkeypatch.setattr(File, "chunks", lambda f, start, end, *_: chunks(f, start, end, step))
    offsets = range(0, file.size, chance.randrange(1, 40))
    spans = blocks.ByteSpan.of(file).cut(offsets, blocks.word_end)
    fed = (block.decode() for span in spans for block in blocks.blocks(span, size))
    assert Counter(gram for block in fed for gram in ngrams(block, size)) == Counter(
        ngrams(text, size)
    )


@pytest.mark.seeds(5)
def test_lines_agree_with_plain_python_and_with_sort(chance, runner):
    choices = chance.sample(LINES, 8)
    lines = ["first", *(chance.choice(choices) for _ in range(150)), "last"]
    end = chance.choice(["\n", "\n", "\r\n"])
    write("log", end.join(lines) + chance.choice([end, ""]))
    piped = subprocess.run(
        "sort | uniq -c",
        shell=True,
        input="\n".join(lines).encode(),
        capture_output=True,
        env=os.environ | {"LC_ALL": "C"},
    )
    pairs = re.findall(r" *(\d+) ([^\n]*)\n", piped.stdout.decode())
    assert Counter({line: int(count) for count, line in pairs}) == Counter(lines)
    assert counted(sqltopn.top("lines", "log", ALL)) == Counter(lines)
    job = replace(runner, split_size=chance.randrange(60, 200))
    assert counted(sqltopn.map_reduce("lines", "log", ALL, job=job)) == Counter(lines)


def test_lines_come_from_a_pipe_and_can_be_cut_by_an_expression():
    log = "GET /a\nPUT /a\nGET /b\n"
    rows = cli_json("top", "lines", "--by", "split_part(line, ' ', 1) as verb", stdin=log)
    assert [(row["verb"], row["count"]) for row in rows] == [("GET", 2), ("PUT", 1)]


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_line_that_does_not_decode_is_a_bad_row(encoding):
    write("log", "茶\n".encode(encoding) * 3 + b"\xff\xff\nb\n")
    with pytest.raises(InputError, match=f"log:4: not valid {encoding} text"):
        ranked("lines", "log", encoding=encoding)
    reading, job = ReadOptions(skip_bad=True, encoding=encoding), sqltopn.JobOptions(split_size=5)
    result = sqltopn.map_reduce("lines", "log", Question(by="file"), reading=reading, job=job)
    assert (result.rows, result.bad_rows) == ([(1, "log", 4)], 1)


def test_bad_value_in_lines_is_placed_past_bad_rows():
    write("n", b"title\n1\n\xff\n2\nmany\n")
    question = Question(by="file", measure="sum", of="line")
    assert ranked("lines", "n", question, skip_lines=1, rejects="bad.csv") == [("n", 3)]
    with open("bad.csv") as rejects:
        assert [line.split(",")[1] for line in rejects] == ["line", "3", "5"]


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        (b"a\rb\ra\r", [("a", 2), ("b", 1)]),
        (b"\xef\xbb\xbfa\na", [("a", 2)]),
        (b"\n" * 3_000_000 + b"a", [("", 3_000_000), ("a", 1)]),
        (b"", []),
    ],
    ids=["returns", "bom", "gap", "empty"],
)
def test_lines_as_they_are_saved(content, rows):
    assert ranked("lines", write("f", content)) == rows


def test_long_line_is_refused_in_lines_but_not_in_text():
    write("f", "a\n" + "to be " * 500_000)
    with pytest.raises(InputError, match="f:2: a line is over 2 MB"):
        ranked("lines", "f")
    assert ranked("text", "f", ngram=2) == [("to be", 500_000), ("be to", 499_999), ("a to", 1)]


def test_text_that_does_not_decode_names_its_line():
    with pytest.raises(InputError, match=r"(?s)f:3: not valid utf-8.*--encoding"):
        ranked("text", write("f", b"a\nb\ncaf\xe9\n"))
    assert ranked("text", "f", encoding="cp1252")[-1] == ("café", 1)


def test_questions_about_text_count_every_use_of_a_word():
    write("in/a", "to be or not to be"), write("in/b", "to see")
    question = Question(per="file", where="word <> 'or'", with_=["sum(length(word))"], n=1)
    assert ranked("text", "in", question) == [("in/a", "be", 2, 4), ("in/b", "see", 1, 3)]
    assert ranked("text", "in", Question(by="word[1] as first", measure="avg", of="length(word)"))[
        :2
    ] == [("n", 3), ("s", 3)]
    assert ranked("text", "in/a", Question(n=1, against="in/b", movers=True)) == [
        ("be", 2, 0, 2, None)
    ]


def test_invisible_signs_do_not_end_a_word():
    write("f", "inter\xadnational international می\u200cروم")
    assert ranked("text", "f") == [("international", 2), ("می\u200cروم", 1)]


def test_chance_is_asked_for_each_use_of_a_word():
    ((_, kept),) = ranked("text", write("f", "a " * 10_000), Question(where="random() < 0.5"))
    assert 4000 < kept < 6000


def test_sql_and_export_see_words_and_lines_in_order():
    write("f", "To be,\n\nor not")
    assert cli("export", "text", "f", "-f", "csv").stdout == "word\nto\nbe\nor\nnot\n"
    query = "select (select count(*) from text) as words, list(line) as lines from lines"
    assert cli_json("sql", query, "--text", "f", "--lines", "f") == [
        {"words": 4, "lines": ["To be,", "", "or not"]}
    ]
    assert "or not" in cli("shell", "--text", "f", "--ngram", "2", stdin=".top text\n").stdout


@pytest.mark.parametrize("kind", ["text", "lines"])
def test_shown_sql_reads_the_files_in_plain_duckdb(kind):
    write("in/a", "To be\nor not to be\n"), write("in/b", "to be\n")
    question, reading = Question(per="file"), ReadOptions(ngram=2 if kind == "text" else 1)
    sql = sqltopn.top_sql(kind, "in", question, reading=reading)
    assert "or not" not in sql
    assert duckdb.sql(sql).fetchall() == sqltopn.top(kind, "in", question, reading=reading).rows


def test_stop_words_of_a_language_and_mistakes_in_naming_one():
    write("f", "The giraffe and 我的长颈鹿")
    assert ranked("text", "f", stop_words=["en", "zh"]) == [("giraffe", 1), ("长颈鹿", 1)]
    with pytest.raises(UsageError, match="no file is called klingon, and the languages are ar"):
        ranked("text", "f", stop_words="klingon")


def test_each_different_chinese_run_goes_to_the_segmenter_once(monkeypatch):
    seen = []
    chinese._words_of.cache_clear()
    monkeypatch.setattr(rjieba, "cut", lambda run: seen.append(run) or [run])
    assert ranked("text", write("f", "绿茶, tea 红茶。绿茶" * 50))[0] == ("tea", 50)
    chinese._words_of.cache_clear()
    assert sorted(seen) == sorted(["绿茶", "红茶", "绿茶绿茶"])


def test_chinese_without_the_extra_stops_and_says_so(monkeypatch):
    chinese._words_of.cache_clear()
    monkeypatch.setitem(sys.modules, "rjieba", None)
    assert ranked("text", write("f", "tea ☕ おちゃ")) == [("tea", 1), ("おちゃ", 1)]
    with pytest.raises(InputError, match=r"(?s)g has Chinese text.*'\.\[text\]'"):
        ranked("text", write("g", "喝茶"))


def test_option_or_file_of_another_kind_is_named():
    write("list", "".join(f"w{number}\t{number}\n" for number in range(9)))
    assert "`top words` adds up" in sqltopn.top("text", "list").notices[0]
    with pytest.raises(UsageError, match=r"--ngram is for the kind `text`"):
        ranked("words", "list", ngram=2)
    with pytest.raises(UsageError, match="--delimiter is for delimited text"):
        ranked("lines", "list", delimiter=",")
    sqltopn.export("words", "list", "list.parquet")
    with pytest.raises(InputError, match="a Parquet file, which `sqltopn top table` reads"):
        ranked("lines", "list.parquet")
    with pytest.raises(InputError, match="`sqltopn top text` words"):
        ranked("words", write("novel", "It was a bright day\nand the shop was closed\n"))
