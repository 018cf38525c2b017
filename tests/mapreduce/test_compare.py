"""Strategies beside the exact ranking."""

import re
from collections import Counter
from pathlib import Path

import duckdb
import oracle
import pytest
import question_oracle
from helpers import FIXTURES, ORDERS, cli, cli_json, write
from readers import read_page, text_of

import sqltopn
from sqltopn import JobOptions, Question
from sqltopn.mapreduce import stages
from sqltopn.mapreduce.cluster import ClusterRunner
from sqltopn.output.text import Screen
from sqltopn.runtime.partitions import pack, unpack

ELEVENTH = FIXTURES / "hadoop" / "orders-eleventh-everywhere" / "input"


def test_report_explains_a_winner_that_never_wins_locally():
    report = cli("compare", "orders", ELEVENTH).stdout
    assert "  X is 1st overall, but was never better than 11th in a split" in report
    assert max(map(len, report.splitlines())) <= 80


def test_rankings_keep_a_long_key_on_one_line_in_a_pipe():
    key = " ".join(["long"] * 30)
    path = write("t.csv", f"k,n\na,9\nb,9\n{key},6\n{key},6\n")
    options = ["--by", "k", "--sum", "n", "-n", "1", "--splits", "2", "--strategy", "local-top"]
    assert re.search(f"(?m)^1  {key} +12$", cli("compare", path, *options).stdout)


@pytest.mark.parametrize(("keep", "is_said"), [(12, False), (14, True)])
def test_report_says_if_a_sketch_is_wrong_above_a_budget_that_is_right(keep, is_said):
    path = write("t.csv", "k\n" + "top\n" * 3 + "".join(f"k{at}\n" for at in range(20)))
    job = JobOptions(splits=2, keep=keep)
    comparison = sqltopn.compare(path, by="k", n=1, strategies=["count-min"], job=job)
    assert (comparison.matches, comparison.verdicts[0].budget.keep) == (False, 13)
    comparison.write("c.txt")
    assert ("count-min: it is wrong again above" in Path("c.txt").read_text()) == is_said


def test_report_opens_with_the_verdicts_and_gives_three_reasons_where_a_page_gives_all():
    comparison = sqltopn.compare("orders", FIXTURES / "orders", strategies=["tput", "local-top"])
    comparison.write("c.txt")
    comparison.write("c.html")
    opening, table, remarks, rankings, reasons = Path("c.txt").read_text().split("\n\n")
    assert opening == "Compared on 10 splits, one for each file."
    tput, local = (line.split()[:5] for line in table.splitlines()[2:])
    assert (tput[:3], tput[4]) == (["tput", "-", "always"], "-")
    assert local == ["local-top", "10", "NO", "2,400", str(comparison.smallest_keep)]
    assert "with Elasticsearch's default budget of 25, it is wrong" in remarks
    assert {"missing", "intruding", "undercounted"} < set(rankings.split())
    assert len(re.findall(r"(?m)^  \d+ (is|has) ", reasons)) == 3
    page = text_of(read_page("c.html"))
    assert all(difference.reason in page for difference in comparison.verdicts[1].differences)


def test_narrow_terminal_keeps_the_verdicts_whole_and_keys_as_text(monkeypatch):
    write("in/a", "\x1b[2Jx\t3\nsteady\t2\n")
    write("in/b", "other\t3\nsteady\t2\n")
    monkeypatch.setattr("sqltopn.output.destination.Sink.screen", Screen(60))
    sqltopn.compare("words", "in", n=1, strategies=["local-top", "count-min"]).write("c.txt")
    shown = Path("c.txt").read_text()
    assert max(map(len, shown.splitlines())) <= 60
    assert re.search(r"right at +bytes then", shown)
    assert (r"\x1b[2Jx" in shown, "\x1b" in shown, "…" in shown) == (True, False, False)


def test_default_budgets_are_those_of_the_real_systems():
    verdicts = sqltopn.compare("orders", ELEVENTH, n=7, strategies="all").verdicts
    budgets = {verdict.strategy: verdict.keep for verdict in verdicts if verdict.keep}
    assert budgets == {"local-top": 7, "refine": 20, "space-saving": 7, "count-min": 2000}
    local = verdicts[3]
    assert (local.matches, local.elasticsearch.keep, local.elasticsearch.matches) == (
        False,
        20,
        True,
    )


def test_every_kind_of_difference_is_marked():
    write("in/a", "big\t10\nmid\t6\nout\t5\nsteady\t4\n")
    write("in/b", "big\t9\nsolo\t7\nx\t5\nsteady\t4\nmid\t3\n")
    local, article = sqltopn.compare(
        "words", "in", Question(n=3), strategies=["local-top", "article"]
    ).verdicts
    faults = [(difference.key[0], difference.fault) for difference in local.differences]
    assert faults == [("steady", "missing"), ("solo", "intruding"), ("mid", "undercounted")]
    assert ("big", "repeated") in [(d.key[0], d.fault) for d in article.differences]
    write("in/b", "big\t9\nsolo\t8\nx\t5\nmid\t3\n")
    (local,) = sqltopn.compare("words", "in", Question(n=3), strategies=["local-top"]).verdicts
    assert [(d.key[0], d.fault) for d in local.differences] == [
        ("solo", "misplaced"),
        ("mid", "undercounted"),
    ]


def test_check_turns_a_difference_into_status_3():
    cli("compare", "orders", ELEVENTH, "--strategy", "local-top", "--check", status=3)
    cli("compare", "orders", ELEVENTH, "--strategy", "local-top", "--keep", "11", "--check")


def test_json_csv_and_parquet_hold_the_comparison():
    document = cli_json("compare", "orders", ELEVENTH)
    assert document["exact"][0] == {"rank": 1, "productid": "X", "count": 20}
    local = document["strategies"]["local-top"]
    assert (local["missing"], str(local["recall"]), local["proven"]) == (["X"], "0.9", False)
    assert local["counters"]["shuffled_records"] == 40
    assert (local["keep"], local["elasticsearch"]["keep"], local["budget"]["keep"]) == (10, 25, 11)
    assert document["splits"] == "4 splits, one for each file"
    for name in ("c.csv", "c.parquet"):
        cli("compare", "orders", ELEVENTH, "-o", name)
        missing = (
            f"select productid from '{name}' where fault = 'missing' and strategy = 'local-top'"
        )
        assert duckdb.connect().execute(missing).fetchall() == [("X",)]


def test_only_strategies_that_apply_run_and_they_share_one_scan(monkeypatch):
    scans, map_splits = [], stages.map_splits
    monkeypatch.setattr(
        stages, "map_splits", lambda *given: scans.extend(given[1].parts) or map_splits(*given)
    )
    assert (len(sqltopn.compare("orders", ELEVENTH).verdicts), len(scans)) == (5, 4)
    verdicts = sqltopn.compare("orders", ELEVENTH, Question(bottom=True)).verdicts
    assert [(verdict.strategy, verdict.matches) for verdict in verdicts] == [
        ("plain", True),
        ("combine", True),
    ]


def test_original_job_failing_is_a_finding_and_not_an_error():
    article = sqltopn.compare("words", write("w", "word\tcount\na\t1\n")).verdicts[-1]
    assert not article.matches
    assert "w:1: the original job fails" in article.notes[0]


def test_exact_strategy_that_differs_is_a_failure(monkeypatch, capfd):
    from sqltopn.cli.app import build_app, run_app
    from sqltopn.mapreduce import local_top, strategies

    wrong = strategies.Method("too little", local_top.local_top)
    monkeypatch.setitem(strategies.METHODS, sqltopn.Strategy.COMBINE, wrong)
    arguments = ["compare", "orders", str(ELEVENTH), "--strategy", "combine"]
    assert run_app(build_app(arguments), arguments) == 1
    assert "combine must be exact" in capfd.readouterr().err


@pytest.mark.parametrize("form", ["table", "json", "csv"])
def test_no_rows_compare_as_equal(form):
    assert cli("compare", "words", write("w", ""), "--strategy", "all", "-f", form).stdout


def test_exact_ranking_on_a_cluster_is_spread_over_tasks_of_its_own(cluster, monkeypatch):
    tasks, submit = Counter(), ClusterRunner.submit
    monkeypatch.setattr(
        ClusterRunner,
        "submit",
        lambda self, task, *given: tasks.update([task.__name__]) or submit(self, task, *given),
    )
    write("o", ORDERS * 10)
    job = JobOptions(split_size=120, reducers=2, scheduler=cluster.address)
    comparison = sqltopn.compare("orders", "o", strategies="combine", job=job)
    assert comparison.exact == [(1, "A", 30), (2, "B", 20), (3, "C", 10)]
    assert min(tasks["map_splits"], tasks["tally_splits"]) >= 2
    assert tasks["reduce"] == 4


@pytest.mark.seeds(3)
def test_spread_exact_ranking_answers_random_questions(chance, cluster):
    rows = question_oracle.write_sales(chance, "in")
    question = question_oracle.random_question(chance)
    job = JobOptions(split_size=1500, reducers=3, scheduler=cluster.address)
    comparison = sqltopn.compare("in", question, strategies="combine", job=job)
    assert oracle.exactly(comparison.exact) == question_oracle.answer(rows, question), question


@pytest.mark.parametrize("stage", ["map_splits", "partition_by_key"])
def test_exact_ranking_does_not_share_a_fault_of_the_strategies(stage, monkeypatch):
    def without_a_row(engine, partition):
        return pack(engine, f"FROM {unpack(engine, [partition])} WHERE key_1 <> 'A'")

    def faulty(engine, *given, real=getattr(stages, stage)):  # noqa: B008
        made = real(engine, *given)
        if stage == "partition_by_key":
            return [without_a_row(engine, partition) for partition in made]
        return [own._replace(partials=without_a_row(engine, own.partials)) for own in made]

    monkeypatch.setattr(stages, stage, faulty)
    comparison = sqltopn.compare("orders", write("o", ORDERS), strategies="combine", cache="cache")
    assert (comparison.exact[0], comparison.matches) == ((1, "A", 3), False)
