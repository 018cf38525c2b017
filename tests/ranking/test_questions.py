"""Expressions, periods, more columns, thresholds, splits, earlier files and rounding."""

import os
import random
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import duckdb
import oracle
import pexpect
import pytest
from helpers import COMMAND, cli, cli_json, ranked, summed, write
from question_oracle import (
    EXTRAS,
    NOTHING_SHARED,
    answer,
    incomplete_parts,
    over_time,
    random_question,
    write_sales,
)

import sqltopn
from sqltopn import Question, UsageError
from sqltopn.output.text import cell_len
from sqltopn.ranking.shortcuts import Shortcuts


def random_job(chance, runner):
    return replace(
        runner, split_size=chance.choice([900, 10**6]), reducers=chance.choice([None, 3])
    )


@pytest.mark.seeds(4)
def test_top_agrees_with_plain_python(chance, any_shortcuts):
    rows = write_sales(chance, "now")
    for attempt in range(5):
        question = random_question(chance, boundable=attempt == 3)
        result = sqltopn.top("now", question)
        assert oracle.exactly(result.rows) == answer(rows, question), question
        assert result.rows_read == len(rows)
    assert any_shortcuts


@pytest.mark.seeds(5)
def test_against_and_movers_agree_with_plain_python(chance, any_shortcuts):
    folders = ["before", "long before"][: chance.randint(1, 2)]
    rows = write_sales(chance, "now")
    earlier = [row for folder in folders for row in write_sales(chance, folder)]
    question = replace(random_question(chance, adds=chance.random() < 0.4), against=folders)
    for asked in question, replace(over_time(chance, question, folders), against=folders):
        if (expected := answer(rows, asked, earlier)) == NOTHING_SHARED:
            with pytest.raises(UsageError, match=expected):
                sqltopn.top("now", asked)
        else:
            result = sqltopn.top("now", asked)
            assert oracle.exactly(result.rows) == expected, asked
            assert result.rows_read == len(rows)


@pytest.mark.seeds(4)
def test_periods_in_every_position_agree_with_plain_python(chance, any_shortcuts, tune):
    rows = write_sales(chance, "now")
    tune(large_input=chance.choice([0, 10**9]), sample_blocks=2, sample_rows=4)
    for _ in range(3):
        question = over_time(chance, random_question(chance, adds=chance.random() < 0.4))
        result = sqltopn.top("now", question)
        assert oracle.exactly(result.rows) == answer(rows, question), question
        assert result.rows_read == len(rows)
        parts = [
            notice.partition("incomplete: ")[2].partition(", ")[0] for notice in result.notices
        ]
        expected = incomplete_parts(rows, question) if question.against else []
        assert sorted(filter(None, parts)) == expected, question


@pytest.mark.seeds(8)
def test_shown_sql_agrees_with_plain_python(chance):
    rows, earlier = write_sales(chance, "now"), write_sales(chance, "before")
    question = random_question(chance)
    against_files = replace(question, against="before", movers=not question.share)
    question = chance.choice([question, against_files, over_time(chance, question)])
    if (expected := answer(rows, question, earlier)) == NOTHING_SHARED:  # Only top can stop.
        question = replace(question, against=(), movers=False)
        expected = answer(rows, question)
    found = duckdb.connect().execute(sqltopn.top_sql("now", question)).fetchall()
    assert oracle.exactly(found) == expected, question


@pytest.mark.seeds(2)
def test_plain_and_combine_agree_with_plain_python(chance, runner):
    rows, question, job = (
        write_sales(chance, "now"),
        random_question(chance),
        random_job(chance, runner),
    )
    for strategy in ("plain", "combine"):
        result = sqltopn.map_reduce("now", question, strategy=strategy, job=job)
        assert oracle.exactly(result.rows) == answer(rows, question), (strategy, question)
        assert result.counters.map_input_records == len(rows)


@pytest.mark.seeds(1)
def test_compare_judges_every_strategy_as_plain_python_does(chance, runner):
    rows, question = write_sales(chance, "now"), random_question(chance, boundable=True)
    job = replace(random_job(chance, runner), keep=chance.choice([None, 2, 100]))
    comparison, expected = sqltopn.compare("now", question, job=job), answer(rows, question)
    assert oracle.exactly(comparison.exact) == expected, question
    verdicts = {str(verdict.strategy): verdict for verdict in comparison.verdicts}
    assert list(verdicts) == ["plain", "combine", "tput", "local-top"]
    for name, verdict in verdicts.items():
        is_right = oracle.exactly(verdict.rows) == expected
        if name != "local-top" or verdict.bounds.proven or job.keep == 100:
            assert is_right and verdict.matches, (name, question)
        # A difference that rounding hides is still reported.
        assert is_right == verdict.matches or (is_right and question.round is not None), question


@pytest.mark.seeds(4)
def test_pruned_ranking_agrees_with_plain_python(chance, force_shortcuts, steps):
    chosen = Shortcuts(
        (), chance.sample(range(256), 200), keeps_records=chance.random() < 0.5, buckets=256
    )
    force_shortcuts(lambda *_: chosen)
    rows, question = write_sales(chance, "now"), random_question(chance, boundable=True)
    numbers = [text for text in EXTRAS if text.startswith(("count", "sum", "avg", "min", "max"))]
    question = replace(question, n=2, by="item", split=None, with_=chance.sample(numbers, 3))
    assert oracle.exactly(sqltopn.top("now", question).rows) == answer(rows, question), question
    assert "prune" in steps()


def test_tput_fetches_the_more_columns_that_a_split_kept_quiet_about(runner):
    def rare(prefix):
        return "".join(f"{prefix}{number},rare,1\n" for number in range(9))

    write("in/a", "k,name,v\nx,ex,10\ny,why,8\n" + rare("a"))
    write("in/b", "k,name,v\nz,zed,9\ny,wye,1\ny,wye,2\n" + rare("b"))
    question = summed("v", by="k", n=1, with_=["count", "name", "min(v)", "distinct(file)"])
    result = sqltopn.map_reduce("in", question, strategy="tput", job=runner)
    assert (result.rows, result.counters.rounds) == ([(1, "y", 11, 3, "wye", 1, 2)], 3)


def test_local_top_is_wrong_if_only_a_with_column_is():
    write("in/a", "k,v\nx,10\n")
    write("in/b", "k,v\na,0\nx,0\nx,0\n")
    comparison = sqltopn.compare(
        "in", summed("v", by="k", n=1, with_="count"), strategies="local-top"
    )
    (local,) = comparison.verdicts
    assert (comparison.exact, local.rows) == ([(1, "x", 10, 3)], [(1, "x", 10, 1)])
    assert (local.matches, local.bounds.proven, comparison.smallest_keep) == (False, False, None)
    assert "further columns lack rows: only 1 of its 2 splits" in local.differences[0].reason


def test_floating_values_are_rounded_as_they_are_written():
    write("t", "k,v\na,0.285\nb,-9.995\nc,0.0000009\nd,0.5\n")
    question = Question(by="k", measure="max", of="v / 1", round=2)
    expected = [(1, "d", 0.5), (2, "a", 0.29), (3, "c", 0), (4, "b", -10)]
    assert sqltopn.top("t", question).rows == expected
    assert sqltopn.compare("t", question, strategies="combine").exact == expected


def test_average_of_an_expression_past_20_digits_is_refused():
    write("t", f"k,v\na,{10**20}\n")
    assert ranked("table", "t", Question(by="k", measure="avg", of="v")) == [("a", 10**20)]
    with pytest.raises(sqltopn.QueryError, match="too large"):
        ranked("table", "t", Question(by="k", measure="avg", of="v * 1"))


@pytest.fixture
def months():
    heading = "product,name,qty,price\n"
    name = "A kettle with a name that is much too long for one line of a terminal"
    write("november.csv", f"{heading}A,{name},1000,2.5\nB,Bowl,5,1\nC,Cup,3,1\n")
    write("december.csv", f"{heading}A,{name},4,2.5\nB,Bowl,20,1\nD,Dish,7,1\nb,bowl,-9,1\n")


@pytest.mark.parametrize(
    ("options", "way_out"),
    [
        ("-n 1 -n 2", "-n takes one value"),
        ("--min-rows 1 --min-rows 2", "--min-rows takes one value"),
        ("--sum qty --sum price", "--with"),
        ("--sum qty --avg price", "--with 'avg(price)'"),
    ],
)
def test_second_value_for_an_option_is_refused(options, way_out, months):
    assert way_out in cli("top", "december.csv", "--by=name", *options.split(), status=2).stderr


@pytest.mark.parametrize("job", [sqltopn.map_reduce, sqltopn.compare])
def test_jobs_refuse_earlier_files(job, months):
    with pytest.raises(UsageError, match="--against is for top"):
        job("december.csv", Question(by="product", against="november.csv"))


def test_ignoring_case_reaches_the_key_in_every_condition(months):
    command = "top", "december.csv", "--by=product", "--where=product = 'B'", "--where=qty < 30"
    assert cli_json(*command) == [{"rank": 1, "product": "B", "count": 1}]
    assert cli_json(*command, "--ignore-case") == [{"rank": 1, "product": "b", "count": 2}]


def test_shell_ranks_files_and_the_users_own_tables(months):
    script = (
        ".attach table december.csv\n"
        ".top december --by product --sum 'qty*price as revenue' --with name -n 1\n"
        "create view own as from (values ('x;y'), ('y')) as given(tags);\n"
        ".top own --by tags --split ';' -n all\nexit\nselect 'not reached';\n"
    )
    assert cli("shell", "-f", "csv", stdin=script).stdout == (
        "rank,product,revenue,name\n1,B,20,Bowl\nrank,tags,count\n1,y,2\n2,x,1\n"
    )


def test_show_sql_prints_a_statement_for_plain_duckdb(months):
    options = "--by product --sum qty*price --against november.csv --movers -n 2 --show-sql"
    statement = cli("top", "december.csv", *options.split()).stdout
    assert duckdb.connect().execute(statement).fetchall() == [
        (1, "B", 20, 5, 15, 2),
        (2, "D", 7, 0, 7, None),
    ]


def test_library_takes_one_of_anything_and_names_the_columns(months):
    question = summed(
        "qty*price as revenue",
        by="product",
        with_="sum(qty)",
        where="qty > 4",
        against=Path("november.csv"),
        n=1,
    )
    (row,) = sqltopn.top(Path("december.csv"), question).dicts()
    assert list(row.items()) == [
        *{"rank": 1, "product": "B", "revenue": 20, "sum_qty": 20}.items(),
        *{"previous": 5, "change": 15, "previous_rank": 2}.items(),
    ]


@pytest.mark.parametrize(("option", "order"), [("--ties", "BADb"), ("--movers", "BDCbA")])
def test_changes_fit_a_terminal_of_80_columns(option, order, months):
    options = f"--by product --sum qty*price --with name --against november.csv {option}"
    shown = pexpect.run(
        " ".join([*COMMAND, "top december.csv", options]),
        env=os.environ | {"NO_COLOR": "1"},
        dimensions=(24, 80),
    ).decode()
    lines = shown.splitlines()
    rows = {line.split()[1]: line for line in lines[2 : lines.index("")]}
    assert max(map(cell_len, lines)) <= 80
    assert "".join(rows) == order
    assert "…" in rows["A"] and "▼ -2,490" in rows["A"]
    assert "▲ +7" in rows["D"] and "new" in rows["D"]
    assert lines[-1] == "All keys: 28.0, from 2,508.0 (▼ -2,480.0, -98.9%)."


def test_footer_gives_no_percentage_when_refunds_lower_the_total(months):
    def footer(*options):
        shown = cli("top", "december.csv", "--by=product", "--sum=qty*price", "-n2", *options)
        return shown.stdout.splitlines()[-1]

    assert footer() == "The keys shown add up to 30.0, and all keys to 28.0."
    assert footer("--where=qty > 0") == "Outside the top 2: 7.0 of 37.0 (18.9%)."


@pytest.mark.parametrize("cell", ["40513.35", "soon"])
@pytest.mark.parametrize("key", ["day:month", "year(day)"])
def test_period_of_a_column_that_has_no_date_is_refused(cell, key):
    with pytest.raises(sqltopn.InputError, match=f"t:2: day is not a date: {cell}"):
        sqltopn.top(write("t", f"day,n\n{cell},1\n{cell},2\n"), by=key)


@pytest.mark.parametrize("command", [sqltopn.top, sqltopn.map_reduce])
def test_period_of_a_date_that_is_too_rare_for_the_sample_counts(command):
    gaps = ",1\n" * 100_000
    write("t", f"returned,n\n,1\n2026-03-05,1\n{gaps}")
    assert command("t", by="returned:month").rows == [(1, None, 100_001), (2, "2026-03", 1)]


def options_in(question):
    is_against_previous = question.against == ("previous",)
    given = {name for name, value in vars(question).items() if value}
    given |= {"previous" if is_against_previous else "files"} if question.against else set()
    given |= {
        f"period in {name}" for name in ("by", "per") if "sold on:" in str(vars(question)[name])
    }
    return given - {"by", "measure", "of", "n", "against", "layout"}


def test_random_questions_have_every_legal_pair_of_options():
    chance, options, pairs = random.Random(0), set(), set()
    for _ in range(1000):
        question = over_time(chance, random_question(chance), chance.choice(["previous", "old"]))
        options |= (given := options_in(question))
        pairs |= set(combinations(sorted(given), 2))
    assert len(options) == 17
    assert set(combinations(sorted(options), 2)) - pairs == {
        ("files", "previous"),
        ("movers", "share"),
        ("period in by", "split"),
    }
