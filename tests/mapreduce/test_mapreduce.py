"""The strategies, each on both runners."""

import gzip
import json
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import oracle
import pytest
from helpers import FIXTURES, ORDERS, cli, ranked, summed, write

import sqltopn
from sqltopn import InputError, JobOptions, Question, ReadOptions


def random_job(chance, runner):
    return replace(
        runner,
        split_size=chance.choice([150, 400, 10**6]) + chance.randrange(50),
        reducers=chance.choice([None, 3]),
    )


@pytest.mark.seeds(3)
def test_plain_and_combine_answer_every_question_exactly(chance, runner):
    case, job = oracle.Case(chance), random_job(chance, runner)
    for strategy in ("plain", "combine"):
        result = sqltopn.map_reduce(*case.arguments, strategy=strategy, job=job)
        assert oracle.exactly(result.rows) == case.answer
        assert result.counters.map_input_records == len(case.rows)


@pytest.mark.seeds(2)
def test_tput_is_exact_and_local_top_stays_within_its_bounds(chance, runner):
    case, job = oracle.Case(chance, boundable=True, share=False), random_job(chance, runner)
    question, truth, answer = case.question, case.totals, case.answer

    def compare(keep, *strategies):
        return sqltopn.compare(*case.arguments, strategies=strategies, job=replace(job, keep=keep))

    comparison = compare(chance.choice([1, 3, 10]), "tput", "local-top")
    tput, local = comparison.verdicts
    assert oracle.exactly(tput.rows) == oracle.exactly(comparison.exact) == answer
    assert local.matches == (oracle.exactly(local.rows) == answer)
    assert local.matches or not local.bounds.proven
    if local.bounds.error_bound is not None:
        for (_, *key, value), upper in zip(local.rows, local.bounds.upper, strict=True):
            assert Fraction(value or 0) <= (truth[tuple(key)] or 0) <= Fraction(upper)
        if len(local.rows) < question.n:  # Then every key that is not shown was never sent.
            unsent = truth.keys() - {row[1:-1] for row in local.rows}
            assert all((truth[key] or 0) <= local.bounds.error_bound for key in unsent)

    if runner == JobOptions():
        smallest = comparison.smallest_keep
        assert compare(smallest, "local-top").matches
        assert smallest == 1 or not compare(smallest - 1, "local-top").matches


def skewed_splits(extra=""):
    for split in range(4):
        rare = "".join(f"rare{split}-{number}\t1\n" for number in range(100))
        write(f"in/{split}", f"local{split}\t50\nsteady\t40\n{rare}{extra}")
    return "in"


def test_tput_sends_only_what_can_matter(runner):
    result = sqltopn.map_reduce("words", skewed_splits(), Question(n=1), job=runner)
    assert result.rows == [(1, "steady", 160)]
    # Four local winners, then "steady" four times. Nothing else can reach 160.
    assert (result.counters.rounds, result.counters.shuffled_records) == (3, 8)
    assert result.counters.combine_output_records == 408


def test_tput_fetches_what_a_split_kept_quiet_about(runner):
    write("in/a", "x\t10\ny\t8\n" + "".join(f"a{n}\t1\n" for n in range(9)))
    write("in/b", "z\t9\ny\t2\n" + "".join(f"b{n}\t1\n" for n in range(9)))
    result = sqltopn.map_reduce(
        "words", "in", Question(n=1, ties=True), strategy="tput", job=runner
    )
    assert (result.rows, result.counters.rounds) == ([(1, "x", 10), (1, "y", 10)], 3)


@pytest.mark.parametrize(
    ("extra", "n", "cause"), [("returned\t-1\n", 1, "negative"), ("", 9, "flat")]
)
def test_tput_finishes_as_combine_and_says_why(extra, n, cause, runner):
    result = sqltopn.map_reduce("words", skewed_splits(extra), Question(n=n), job=runner)
    assert [row[1:] for row in result.rows] == ranked("words", "in", Question(n=n))
    assert cause in result.notices[-1]


def test_local_top_is_proven_only_when_the_bounds_settle_it(runner):
    def run(keep, extra=""):
        job = replace(runner, keep=keep)
        return sqltopn.map_reduce(
            "words", skewed_splits(extra), Question(n=1), strategy="local-top", job=job
        )

    wrong, right, unbounded = run(1), run(3), run(3, "returned\t-1\n")
    assert (wrong.rows, wrong.bounds.upper, wrong.bounds.error_bound) == (
        [(1, "local0", 50)],
        [200],
        200,
    )
    assert (wrong.bounds.proven, right.bounds.proven, unbounded.bounds.proven) == (
        False,
        True,
        False,
    )
    assert (unbounded.bounds.upper, unbounded.bounds.error_bound) == ([None], None)


def test_counters_count_what_passed(runner):
    paths, question = [write("a", ORDERS), write("b", ORDERS)], Question(n=1, where="payment > 5")
    plain, combine = (
        sqltopn.map_reduce("orders", paths, question, strategy=s, job=runner).counters
        for s in ("plain", "combine")
    )
    assert list(vars(plain).values()) == [2, 1, 12, 8, 0, 8, 8, 1]
    assert list(vars(combine).values()) == [2, 1, 12, 8, 6, 6, 6 * 17, 1]


def test_bad_row_in_a_late_split_has_its_line_in_the_whole_file(runner):
    write("o", ORDERS * 50 + "broken\n" + ORDERS + "o9,u,x,A\n")
    job = replace(runner, split_size=500)
    with pytest.raises(InputError, match=r"^o:301: expected 4 fields"):
        sqltopn.map_reduce("orders", "o", job=job)
    result = sqltopn.map_reduce(
        "orders", "o", summed("payment"), job=job, reading=ReadOptions(rejects=Path("bad.csv"))
    )
    assert [row[1:] for row in result.rows] == ranked(
        "orders", "o", summed("payment"), skip_bad=True
    )
    assert [line.split(",")[1] for line in Path("bad.csv").read_text().splitlines()] == [
        "line",
        "301",
        "308",
    ]


def test_split_that_needs_more_decimal_places_widens_all(runner):
    write("o", "o,u,1,A\n" * 10_000 + "o,u,0.0001,A\n")
    result = sqltopn.map_reduce(
        "orders", "o", summed("payment"), job=replace(runner, split_size=30_000)
    )
    assert str(result.rows[0][2]) == "10000.0001"


@pytest.mark.parametrize(("size", "splits"), [(109, 1), (110, 1), (111, 2), (210, 2), (211, 3)])
def test_file_is_cut_while_more_than_1_1_splits_remain(size, splits):
    text = "a\t1\n" * 20 + "b" * (size - 83) + "\t1\n"
    paths = [write("w", text), write("empty", ""), write("w.gz", gzip.compress(text.encode(), 0))]
    assert sqltopn.map_reduce("words", paths, job=JobOptions(100)).counters.splits == splits + 2


def test_parquet_is_cut_by_row_group(runner):
    write("w", "".join(f"w{number % 7}\t1\n" for number in range(6000)))
    sqltopn.sql("copy words to 'w.parquet' (row_group_size 2048)", words="w")
    result = sqltopn.map_reduce("words", "w.parquet", job=replace(runner, split_size=1))
    assert (result.counters.splits, [row[1:] for row in result.rows]) == (3, ranked("words", "w"))


@pytest.mark.parametrize(
    "folder", sorted((FIXTURES / "hadoop").iterdir()), ids=lambda folder: folder.name
)
def test_article_matches_real_hadoop(folder, runner, tmp_path):
    case = json.loads((folder / "case.json").read_text())
    arguments = [argument.replace("{tmp}", str(tmp_path)) for argument in case["args"]]
    if runner.scheduler:  # A command takes a second to load Dask, so go through the API.
        size = int(arguments[-1]) if "--split-size" in arguments else runner.split_size
        question, job = Question(n=int(arguments[4])), replace(runner, split_size=size)
        outcomes = []
        for options in (job, replace(job, scheduler=None)):
            try:
                outcomes.append(
                    sqltopn.map_reduce(
                        arguments[1], folder / "input", question, strategy="article", job=options
                    )
                )
            except InputError as failure:
                outcomes.append(str(failure))
        assert outcomes[0] == outcomes[1]
        return

    done = cli(*arguments, status=case.get("status", 0), cwd=folder)
    if "status" in case:
        assert "input/a:2: the original job fails" in done.stderr
        return
    printed, recorded = done.stdout, (folder / "part-r-00000").read_bytes().decode()
    if case.get("any_ties"):  # Hadoop's order among equal counts is arbitrary.
        printed, recorded = (
            [line.split("\t")[0] for line in text.splitlines()] for text in (printed, recorded)
        )
    assert printed == recorded
    assert case["counters"].items() <= json.loads(Path("counters.json").read_text()).items()


@pytest.mark.parametrize(
    "options",
    [
        ["tput", "--avg", "payment"],
        ["local-top", "--bottom"],
        ["tput", "--per", "userid"],
        ["article", "--by", "userid"],
    ],
)
def test_strategy_that_cannot_answer_says_so(options):
    assert (
        "cannot answer"
        in cli("mapreduce", "orders", write("o", ORDERS), "--strategy", *options, status=2).stderr
    )


def test_inexact_result_is_labelled_and_has_bounds():
    done = cli("mapreduce", "words", skewed_splits(), "-n", "1", "--strategy", "local-top")
    assert "Not exact" in done.stdout
    assert "shuffled_records" in done.stderr
    done = cli(
        "mapreduce", "words", "in", "-n", "1", "--strategy", "local-top", "--bounds", "-f", "csv"
    )
    assert done.stdout == "rank,word,count,upper_bound\n1,local0,50,200\n"
    assert "not exact" in done.stderr


def test_bounds_keep_every_decimal_place(runner):
    write("in/1", "o,u,10,A\n")
    write("in/2", "o,u,5,A\no,u,2.5,C\no,u,1,D\n")
    write("in/3", "o,u,0.5,B\no,u,0.5,E\no,u,0.4,A\n")
    result = sqltopn.map_reduce(
        "orders", "in", summed("payment", n=1), strategy="local-top", job=replace(runner, keep=2)
    )
    assert (result.rows, result.bounds.upper, result.bounds.proven) == (
        [(1, "A", 15)],
        [15.5],
        False,
    )
