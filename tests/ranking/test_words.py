"""COL:words. Random questions with it are in test_questions.py."""

import csv
from dataclasses import replace

import pytest
from helpers import write

import sqltopn
from sqltopn import ReadOptions, UsageError

REVIEWS = [
    "The tea didn’t come. The tea\ncame late; ﬁne tea",
    "the",
    "tea ΟΔΟΣ café, cafe\u0301\n\nThe end",
    "",
    "我们喜欢北京的天气 the tea",
]


@pytest.fixture
def reviews():
    with open("reviews.csv", "w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([("stars", "text"), *enumerate(REVIEWS)])
    return "reviews.csv"


@pytest.mark.parametrize(
    "reading", [ReadOptions(), ReadOptions(ngram=2, keep_case=True), ReadOptions(stop_words="en")]
)
def test_words_of_a_column_are_those_of_a_text_for_each_row(reading, reviews, runner):
    texts = [write(f"texts/{number}.txt", text) for number, text in enumerate(REVIEWS)]
    expected = sqltopn.top("text", texts, n="all", reading=reading)
    asked = {"by": "text:words", "n": "all", "reading": reading}
    found = sqltopn.top(reviews, **asked)
    assert (found.columns, found.rows) == (expected.columns, expected.rows)
    assert found.rows_read == len(REVIEWS)
    comparison = sqltopn.compare(reviews, job=replace(runner, split_size=60), **asked)
    assert comparison.exact == expected.rows
    assert all(verdict.matches for verdict in comparison.verdicts)


def test_plain_duckdb_cannot_segment_chinese(reviews):
    with pytest.raises(UsageError, match="Chinese"):
        sqltopn.top_sql(reviews, by="text:words")


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ({"by": "stars", "distinct": "text:words"}, "can only be a key"),
        ({"by": "stars", "per": "text:words", "split": ";"}, "only one key"),
        ({"by": "text:word"}, "minute, words"),
        ({"by": "text", "reading": ReadOptions(ngram=2)}, "--ngram is for"),
    ],
)
def test_words_are_refused_where_they_mean_nothing(question, cause, reviews):
    with pytest.raises(UsageError, match=cause):
        sqltopn.top(reviews, **question)
