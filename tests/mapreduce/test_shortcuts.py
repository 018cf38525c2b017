"""refine, space-saving and count-min: their answers, their guarantees and their budgets."""

import json
from collections import Counter
from dataclasses import replace

import duckdb
import pytest
from helpers import FIXTURES, write

import sqltopn
from sqltopn import JobOptions, Limits, UsageError
from sqltopn.cli.app import build_app, run_app

WITH_BUDGET = ["local-top", "refine", "space-saving", "count-min"]


def random_splits(chance, lowest=0):
    """Files of keys and values, with many ties. Returns each file's totals."""
    splits = []
    for number in range(chance.randint(2, 4)):
        keys = [f"k{int(25 ** chance.random())}" for _ in range(chance.randint(1, 60))]
        rows = [(key, chance.randint(lowest, 4)) for key in keys]
        write(f"in/{number}.csv", "k,v\n" + "".join(f"{key},{value}\n" for key, value in rows))
        splits.append({key: sum(v for k, v in rows if k == key) for key in keys})
    return splits


def top_of(totals, count):
    return sorted(totals.items(), key=lambda pair: (-pair[1], pair[0]))[:count]


def totals_of(keys, splits):
    return {key: sum(split.get(key, 0) for split in splits) for key in keys}


def run(strategy, job, path="in", by="k", **question):
    result = sqltopn.map_reduce(path, by=by, strategy=strategy, job=job, **question)
    return [row[1:] for row in result.rows], result.counters


def command(capfd, *arguments):
    arguments = list(map(str, arguments))
    return run_app(build_app(arguments), arguments) or 0, *capfd.readouterr()


@pytest.mark.seeds(3)
def test_refine_has_the_true_totals_of_the_keys_that_lead_somewhere(chance, runner):
    splits, keep = random_splits(chance, lowest=-2), chance.randint(1, 5)
    offers = [dict(top_of(split, keep)) for split in splits]
    candidates = set().union(*offers)
    rows, counters = run("refine", replace(runner, keep=keep), sum="v", n=6)
    assert rows == top_of(totals_of(candidates, splits), 6)
    asked = [key for key in candidates if not all(key in offer for offer in offers)]
    # Each key's subtotal travels once, and each split gets the request.
    subtotals = sum(len(candidates & split.keys()) for split in splits)
    assert counters.shuffled_records == subtotals + len(asked) * len(splits)


@pytest.mark.seeds(3)
def test_count_min_is_the_smallest_of_four_counters_and_never_too_small(chance, runner):
    splits, keep = random_splits(chance), chance.choice([2, 5, 16])
    truth, counters = totals_of(set().union(*splits), splits), Counter()
    hashes = "SELECT k, list_transform(range(4), lambda r: hash(xor(hash(k), r::UBIGINT)))"
    found = duckdb.connect().execute(f"{hashes} FROM unnest(?) AS keys(k)", [list(truth)])
    slots = {key: [(r, h % keep) for r, h in enumerate(own)] for key, own in found.fetchall()}
    for key, total in truth.items():
        counters.update(dict.fromkeys(slots[key], total))
    offered = [key for split in splits for key, _ in top_of(split, keep)]
    estimates = {key: min(counters[slot] for slot in slots[key]) for key in offered}

    rows, sent = run("count-min", replace(runner, keep=keep), sum="v", n="all")
    assert rows == top_of(estimates, None)
    assert all(value >= truth[key] for key, value in rows)
    assert sent.shuffled_records == 4 * keep * len(splits) + len(offered)
    assert sent.shuffled_bytes == 32 * keep * len(splits) + len("".join(offered))


def approx_top_k(keys, keep):
    alone = duckdb.connect(config={"threads": 1})
    query = f"SELECT approx_top_k(k, {keep}) FROM unnest(string_split(?, ' ')) AS keys(k)"
    return alone.execute(query, [" ".join(keys)]).fetchall()[0][0]


@pytest.mark.seeds(2)
def test_space_saving_picks_what_approx_top_k_picks_in_each_split(chance, runner):
    keys, keep = [f"k{chance.randrange(80)}" for _ in range(900)], chance.randint(2, 6)
    write("in", "k,v\n" + "".join(f"{key},1\n" for key in keys))
    counts = Counter(keys)
    for splits, runs in ((None, [keys]), (2, [keys[::2], keys[1::2]])):
        picked = {key: counts[key] for some in runs for key in approx_top_k(some, keep)}
        rows, _ = run("space-saving", replace(runner, keep=keep, splits=splits), n="all")
        assert rows == top_of(picked, None)


def test_space_saving_sees_a_large_split_in_order_with_many_threads(tune):
    tune(part_size=200_000, least_part_size=100_000)
    keys = [f"k{number * number % 10_007}" for number in range(260_000)]  # Over two row groups.
    write("in", "k,v\n" + "".join(f"{key},1\n" for key in keys))
    rows, _ = run("space-saving", JobOptions(), limits=Limits(threads=4))
    assert {key for key, _ in rows} == set(approx_top_k(keys, 10))


def test_space_saving_counts_prose_word_by_word():
    words = [f"w{'abcdefghijklmnopqrstuvw'[number * number % 23]}" for number in range(300)]
    job = JobOptions(keep=2)
    found = sqltopn.map_reduce(
        "text", write("t", " ".join(words)), strategy="space-saving", job=job
    )
    assert {row[1] for row in found.rows} == set(approx_top_k(words, 2))


@pytest.mark.seeds(2)
def test_budget_that_is_reported_is_right_and_ships_what_was_said(chance):
    random_splits(chance)
    write("in/odd.csv", "k,v\n" + ",1\n" * chance.randrange(30) + "none,\n")
    question = {
        "n": chance.choice([1, 3, "all"]),
        **chance.choice([{}, {"sum": "v"}]),
        **chance.choice([{}, {"ties": True}, {"with_": "max(v)"}, {"where": "v > 1"}]),
        "by": chance.choice(["k", ["k", "v"]]),
    }
    comparison = sqltopn.compare("in", strategies="all", job=JobOptions(keep=1), **question)
    inexact = [verdict for verdict in comparison.verdicts if not verdict.strategy.exact]
    assert len(inexact) == len(WITH_BUDGET) - ("sum" in question)
    for verdict in inexact:
        assert verdict.matches == (not verdict.differences)
        rows, counters = run(verdict.strategy, JobOptions(keep=verdict.budget.keep), **question)
        assert rows == [row[1:] for row in comparison.exact], (verdict.strategy, question)
        assert counters == verdict.budget.counters


def test_comparison_is_the_same_on_both_runners_and_says_why(cluster):
    write("in", "k,v\n" + "".join(f"{key},1\n" for key in "acd" * 3 + "b" * 6))

    def verdicts(**runner):
        job = JobOptions(splits=3, keep=1, **runner)
        return sqltopn.compare("in", by="k", n=1, strategies=WITH_BUDGET[1:], job=job).verdicts

    refine, space_saving, count_min = verdicts()
    assert verdicts(scheduler=cluster.address) == [refine, space_saving, count_min]
    assert [difference.reason for difference in refine.differences + count_min.differences] == [
        "is 1st overall, but was never better than 2nd in a split",
        "got in only because true leaders were lost",
        "is 1st overall, but was never better than 2nd in a split",
        "got in on too high a value: other keys share all 4 counters",
    ]
    assert "no sketch picked it" in space_saving.differences[0].reason
    assert (refine.budget.keep, space_saving.budget.keep) == (2, 2)


def test_what_a_sketch_cannot_answer_is_refused_if_named_and_else_left_out():
    write("in", "k,v\na,5\nb,-3\nb,2\n")
    for strategy, reason in (("count-min", "negative"), ("space-saving", "only counts")):
        with pytest.raises(UsageError, match=f"{strategy} cannot answer this: .*{reason}"):
            run(strategy, JobOptions(), sum="v")
    with pytest.raises(UsageError, match="count-min cannot answer"):
        sqltopn.compare("in", by="k", sum="v", strategies=["all", "count-min"])
    with pytest.raises(UsageError, match="all is for compare"):
        run("all", JobOptions())
    comparison = sqltopn.compare("in", by="k", sum="v", strategies="all")
    assert list(comparison.left_out) == ["space-saving", "article", "count-min"]
    assert "left out count-min: some sums are negative" in comparison.notices[2]


@pytest.mark.parametrize("strategy", WITH_BUDGET[1:])
def test_result_is_labelled_for_people_and_for_programs(strategy, capfd):
    job = ["mapreduce", write("in", "k,v\na,1\n"), "--by", "k", "--strategy", strategy]
    assert f"Not exact: computed by {strategy}." in command(capfd, *job)[1]
    assert f"{strategy} is not exact in general; its" in command(capfd, *job, "-f", "csv")[2]


def test_one_split_shows_nothing_and_cannot_be_checked(capfd):
    paths = [write("in", "k,v\na,1\na,1\nb,1\n"), write("empty", "")]
    compare = ["compare", *paths, "--by", "k", "--strategy", "combine"]
    status, out, err = command(capfd, *compare)
    assert (status, "nothing about partitions" in out, err) == (0, True, "")
    assert "--splits" in command(capfd, *compare, "-f", "csv")[2]
    status, out, err = command(capfd, *compare, "--check")
    assert (status, out, "--splits" in err) == (2, "", True)
    status, out, err = command(capfd, *compare, "--check", "--splits", 2, "-f", "json")
    assert (status, json.loads(out)["notices"], err) == (0, [], "")


@pytest.mark.parametrize(
    ("where", "cause"),
    [("v > 5", "no row counts"), ("k = 'b'", "all rows that count are in one split")],
)
def test_splits_are_not_advised_to_one_who_gave_them(where, cause, capfd):
    compare = ["compare", write("in", "k,v\na,1\na,1\nb,1\n"), "--by", "k", "--where", where]
    status, out, _ = command(capfd, *compare, "--splits", 2, "-f", "json")
    warning = f"{cause}, so this shows nothing about partitions"
    assert (status, json.loads(out)["notices"][-1]) == (0, warning)


def test_recall_is_drawn_against_bytes_with_exact_strategies_for_reference():
    comparison = sqltopn.compare("orders", FIXTURES / "orders", n=3, strategies="local-top")
    (verdict,) = comparison.verdicts
    assert [trial.keep for trial in verdict.trials] == [3, 9, 14, 28, 86]
    assert comparison.references["combine"].shuffled_records == 998
    for name in ("c.html", "c.svg"):
        comparison.write(name)
        with open(name, encoding="utf-8") as file:
            drawn = file.read().partition("Recall against bytes sent")[2]
        assert all(f">{text}</text>" in drawn for text in ("tput", "combine", "28", "10 kB"))
