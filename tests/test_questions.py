"""Expressions, periods, more columns, thresholds, splits, earlier files and rounding."""

import csv
import os
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import duckdb
import oracle
import pexpect
import pytest
from helpers import COMMAND, cli, cli_json, ranked, summed, write

import sqltopn
from sqltopn import JobOptions, Measure, QueryError, Question, UsageError
from sqltopn.output.text import cell_len
from sqltopn.ranking import pruning

CELLS = {
    "shop": ["north", "North", "south", None],
    "item": ["a", "A", "b", "é", "x,y", "苹果", *"cdefg", None],
    "tags": ["red", "Red; blue", "blue;;green ;", "red;red", ";", "a b;é", None],
    "qty": [0, 1, 1, 2, 3, 40, None],
    "price": [*map(Decimal, ["0.05", "0.1", "0.25", "0.285", "2.5", "19.99"]), 3, None],
    # Days on which the ISO week belongs to another year, and the edges of other periods.
    "sold on": [
        *map(datetime.fromisoformat, ["2024-12-30 00:00", "2025-12-31 23:59", "2026-01-01 00:00"]),
        *map(datetime.fromisoformat, ["2026-03-31 21:05", "2026-03-31 21:55", "2026-03-31 22:00"]),
        *map(datetime.fromisoformat, ["2026-04-01 09:30", "2027-01-01 12:00"]),
        None,
    ],
}


def of(*columns, make=lambda cell: cell):
    """A function of a row that, as in SQL, gives nothing if one of its cells is missing."""
    return lambda row: None if None in (cells := [row[c] for c in columns]) else make(*cells)


PERIODS = {
    "year": lambda at: str(at.year),
    "quarter": lambda at: f"{at.year}-Q{(at.month + 2) // 3}",
    "month": lambda at: at.isoformat()[:7],
    "week": lambda at: f"{at.isocalendar().year}-W{at.isocalendar().week:02}",
    "day": lambda at: at.isoformat()[:10],
    "hour": lambda at: at.isoformat(" ")[:13],
}
TEXTS = {
    **{column: of(column) for column in ("shop", "item", "tags", "file")},
    **{f"sold on:{name}": of("sold on", make=period) for name, period in PERIODS.items()},
    "upper(item) as loud": of("item", make=str.upper),
    "shop || ';' || item": of("shop", "item", make="{};{}".format),
    "qty % 2 as odd": of("qty", make=lambda qty: str(qty % 2 if qty >= 0 else -(-qty % 2))),
    "case when price > 1 then 'Dear' else 'cheap' end": (
        lambda row: "Dear" if (row["price"] or 0) > 1 else "cheap"
    ),
}
NUMBERS = {
    "qty": of("qty"),
    "price": of("price"),
    "qty*price as revenue": of("qty", "price", make=lambda qty, price: qty * price),
    "price - 0.1 + qty": of("qty", "price", make=lambda qty, price: price - Decimal("0.1") + qty),
    "qty * 400000000000000000": of("qty", make=lambda qty: qty * 4 * 10**17),
    "price / qty": of("qty", "price", make=lambda qty, price: float(price) / qty if qty else None),
}
# Each is given a row in which --ignore-case has lowered the key columns.
CONDITIONS = {
    "qty * price < 50": of("qty", "price", make=lambda qty, price: qty * price < 50),
    "shop = 'north'": lambda row: row["shop"] == "north",
    "item not in ('a', 'c')": of("item", make=lambda item: item not in ("a", "c")),
    "item <> 'e\u0301' -- decomposed": of("item", make=lambda item: item != "é"),
    "qty = 1 or price > 1": lambda row: row["qty"] == 1 or (row["price"] or 0) > 1,
    "\"sold on\" >= '2026-01-01'": of("sold on", make=lambda at: at.year >= 2026),
    "file not like '%1.csv'": lambda row: not row["file"].endswith("1.csv"),
}
EXTRAS = {
    "count": (Measure.COUNT, None),
    **{text: (None, text) for text in ("shop", "item", "file", "sold on:month")},
    **{f"distinct({text})": (Measure.DISTINCT, text) for text in ("shop", "sold on:day")},
    **{
        f"{measure}({text.partition(' as ')[0]})": (Measure(measure), text)
        for measure in ("sum", "avg", "min", "max")
        for text in ("qty", "qty*price as revenue", "price / qty")
    },
}


def write_sales(chance, folder):
    """Random files, some of which may be empty, and their rows."""
    cells = CELLS | {"qty": CELLS["qty"] + chance.choice([[], [], [-1, -7]])}
    Path(folder).mkdir()
    sales = []
    for number in range(chance.randint(1, 3)):
        size = chance.choice([0, 4, 30] if number else [4, 30, 60])
        rows = [{name: chance.choice(cells[name]) for name in cells} for _ in range(size)]
        if not number:  # Every column shows its type at least once.
            rows.append({name: cells[name][0] for name in cells})
        with open(path := f"{folder}/{number}.csv", "w", newline="", encoding="utf-8") as stream:
            writer = csv.DictWriter(stream, cells)
            writer.writeheader()
            writer.writerows(rows)
        sales += [row | {"file": path} for row in rows]
    return sales


def random_question(chance, adds=False, boundable=False):
    def sometimes(value, otherwise=None):
        return value if chance.random() < 0.35 else otherwise

    additive = [Measure.COUNT, Measure.SUM, Measure.SUM]
    measure = chance.choice(additive if adds or boundable else list(Measure))
    measured = {Measure.COUNT: [None], Measure.DISTINCT: TEXTS}.get(measure, NUMBERS)
    split = sometimes(";")
    first = chance.choice(["tags", "shop || ';' || item"] if split else ["item", *TEXTS, "item"])
    second, group = chance.sample([text for text in TEXTS if text != first], 2)
    question = Question(
        n=chance.choice([1, 2, 3, 5, "all"]),
        by=[first] if split else sometimes([first, second], [first]),
        measure=measure,
        of=chance.choice(list(measured)),
        where=chance.sample(list(CONDITIONS), chance.choice([0, 0, 1, 2, 3])),
        ties=sometimes(True, False),
        ignore_case=sometimes(True, False),
        share=measure in additive and sometimes(True, False),
        with_=chance.sample(list(EXTRAS), chance.choice([0, 1, 2, 4])),
        split=split,
        round=sometimes(chance.choice([0, 1, 2, 5])),
    )
    if boundable:
        return question
    threshold = sometimes(chance.choice([1, 2, 4]))
    return replace(
        question, per=sometimes([group], []), bottom=sometimes(True, False), min_rows=threshold
    )


def half_away(number, places):
    exact = Fraction(repr(number)) if isinstance(number, float) else Fraction(number)
    units = int(abs(exact) * 10**places + Fraction(1, 2))
    return Fraction(units if exact > 0 else -units, 10**places)


def rows_by_key(rows, question):
    def folded(text):
        return text.lower() if text and question.ignore_case else text

    found = defaultdict(list)
    for row in rows:
        seen = row | {name: folded(row[name]) for name in question.keys if name in row}
        if all(CONDITIONS[condition](seen) for condition in question.conditions):
            *others, last = (folded(TEXTS[text](row)) for text in question.keys)
            items = filter(None, map(str.strip, (last or "").split(";")))
            for item in items if question.split else [last]:
                found[*others, item].append(row)
    return dict(found)


def measure_rows(rows, measure, text, question):
    """With no measure, the commonest value."""
    if measure is Measure.COUNT:
        return len(rows)
    cells = [cell for cell in map((TEXTS | NUMBERS)[text], rows) if cell is not None]
    if measure is Measure.DISTINCT:
        return len({cell.lower() if question.ignore_case else cell for cell in cells})
    if not cells:
        return 0 if measure is Measure.SUM and not rows else None
    if measure is None:
        return min(Counter(cells).items(), key=lambda entry: (-entry[1], entry[0]))[0]
    if measure in (Measure.MIN, Measure.MAX):
        return min(cells) if measure is Measure.MIN else max(cells)
    total = sum(half_away(cell, 12) for cell in cells)
    return total if measure is Measure.SUM else total / len(cells)


def shown(value, measure, question):
    if value is None or measure is None:
        return value
    if question.round is not None:
        rounded = half_away(value, question.round)
        return float(rounded) if isinstance(value, float) else rounded
    return oracle.Rounded(value) if measure is Measure.AVG else value


def places(values, question, bottom):
    """Each key's rank and position within its --per group, in the order of the result."""

    def missing_last(cells):
        return [(cell is None, cell or "") for cell in cells]

    def order(key):
        value = Fraction(values[key] or 0) * (1 if bottom else -1)
        return missing_last(key[:size]), values[key] is None, value, missing_last(key)

    size, ahead, found = len(question.per), defaultdict(list), {}
    for key in sorted(values, key=order):
        (group := ahead[key[:size]]).append(values[key])
        found[key] = group.index(values[key]) + 1, len(group)
    return found


def answer(rows, question, earlier_rows=()):
    now, before = rows_by_key(rows, question), rows_by_key(earlier_rows, question)
    measure, least, size = question.measure, question.min_rows or 1, len(question.per)
    value, previous = (
        {
            key: measure_rows(side.get(key, []), measure, question.of, question)
            for key in now | before
        }
        for side in (now, before)
    )
    enough, enough_before = ([k for k in side if len(side[k]) >= least] for side in (now, before))
    ranked_by = {key: value[key] for key in enough}
    if question.movers:
        ranked_by = {k: (value[k] or 0) - (previous[k] or 0) for k in enough + enough_before}
    earlier_places = places(
        {key: previous[key] for key in enough_before},
        question,
        question.bottom and not question.movers,
    )

    ranking, running = [], {}
    for key, (rank, position) in places(ranked_by, question, question.bottom).items():
        if question.n != "all" and (rank if question.ties else position) > question.n:
            continue
        row = [rank, *key, shown(value[key], measure, question)]
        for extra, text in map(EXTRAS.get, question.with_):
            # A key that is gone keeps the name that it had.
            members = now.get(key, before[key] if key not in now and not extra else [])
            row.append(shown(measure_rows(members, extra, text, question), extra, question))
        if question.share:
            group = key[:size]
            whole = sum(value[other] or 0 for other in now if other[:size] == group)
            if value[key] is not None:
                running[group] = running.get(group, 0) + value[key]
            for part in (value[key], running.get(group)):
                row.append(
                    pytest.approx(float(part / whole)) if whole and part is not None else None
                )
        if question.against:
            change = (value[key] or 0) - (previous[key] or 0)
            row += [shown(number, measure, question) for number in (previous[key], change)]
            row.append(earlier_places.get(key, [None])[0])
        ranking.append(tuple(row))
    return ranking


def random_job(chance):
    return JobOptions(split_size=chance.choice([900, 10**6]), reducers=chance.choice([None, 3]))


@pytest.mark.seeds(8)
def test_top_agrees_with_plain_python(chance, monkeypatch):
    """The planner is the real one, with its thresholds lowered to the size of these files."""
    outlooks, look_ahead = [], pruning.look_ahead

    def recorded(*arguments):
        outlooks.append(look_ahead(*arguments))
        return outlooks[-1]

    monkeypatch.setattr(pruning, "look_ahead", recorded)
    rows = write_sales(chance, "now")
    for attempt in range(4):
        monkeypatch.setattr(pruning, "_WORTH_SAMPLING", 0 if attempt else 2**24)
        monkeypatch.setattr(pruning, "_MANY_KEYS", 0 if attempt % 2 else 60_000)
        question = random_question(chance, boundable=attempt == 3)
        result = sqltopn.top("now", question)
        assert oracle.exactly(result.rows) == answer(rows, question), question
        assert result.rows_read == len(rows)
    assert {outlook.few_keys for outlook in outlooks} == {True, False}


@pytest.mark.seeds(10)
def test_against_and_movers_agree_with_plain_python(chance, monkeypatch):
    monkeypatch.setattr(pruning, "_WORTH_SAMPLING", chance.choice([0, 2**24]))
    folders = ["before", "long before"][: chance.randint(1, 2)]
    rows = write_sales(chance, "now")
    earlier = [row for folder in folders for row in write_sales(chance, folder)]
    for movers in (False, True):
        question = replace(random_question(chance, adds=True), against=folders)
        question = replace(question, movers=movers, share=question.share and not movers)
        result = sqltopn.top("now", question)
        assert oracle.exactly(result.rows) == answer(rows, question, earlier), question
        assert result.rows_read == len(rows)


@pytest.mark.seeds(8)
def test_shown_sql_agrees_with_plain_python(chance):
    rows, earlier = write_sales(chance, "now"), write_sales(chance, "before")
    question = random_question(chance)
    if question.measure in (Measure.COUNT, Measure.SUM):
        question = replace(question, against="before", movers=not question.share)
    found = duckdb.connect().execute(sqltopn.top_sql("now", question)).fetchall()
    assert oracle.exactly(found) == answer(rows, question, earlier), question


@pytest.mark.seeds(7)
def test_plain_and_combine_agree_with_plain_python(chance):
    rows, question, job = write_sales(chance, "now"), random_question(chance), random_job(chance)
    for strategy in ("plain", "combine"):
        result = sqltopn.map_reduce("now", question, strategy=strategy, job=job)
        assert oracle.exactly(result.rows) == answer(rows, question), (strategy, question)
        assert result.counters.map_input_records == len(rows)


@pytest.mark.seeds(5)
def test_compare_judges_every_strategy_as_plain_python_does(chance):
    rows, question = write_sales(chance, "now"), random_question(chance, boundable=True)
    job = replace(random_job(chance), keep=chance.choice([None, 2, 100]))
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
def test_pruned_ranking_agrees_with_plain_python(chance, monkeypatch):
    proofs, prove = [], pruning.proven_buckets

    def recorded(*arguments):
        proofs.append(prove(*arguments))
        return proofs[-1]

    outlook = pruning.Outlook(hot=chance.sample(range(256), 200), buckets=256)
    monkeypatch.setattr(pruning, "look_ahead", lambda *_: outlook)
    monkeypatch.setattr(pruning, "proven_buckets", recorded)
    rows, question = write_sales(chance, "now"), random_question(chance, boundable=True)
    numbers = [text for text in EXTRAS if text.startswith(("count", "sum", "avg", "min", "max"))]
    question = replace(question, n=2, split=None, with_=chance.sample(numbers, 3))
    assert oracle.exactly(sqltopn.top("now", question).rows) == answer(rows, question), question
    assert proofs[-1] is not None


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
    assert "--with columns lack rows: only 1 of its 2 splits" in local.differences[0].reason


def test_floating_values_are_rounded_as_they_are_written():
    write("t", "k,v\na,0.285\nb,-9.995\nc,0.0000009\nd,0.5\n")
    question = Question(by="k", measure="max", of="v / 1", round=2)
    expected = [(1, "d", 0.5), (2, "a", 0.29), (3, "c", 0), (4, "b", -10)]
    assert sqltopn.top("t", question).rows == expected
    assert sqltopn.compare("t", question, strategies="combine").exact == expected


@pytest.mark.xfail(raises=QueryError, strict=True, reason="18 places leave room for 20 digits")
def test_average_of_an_expression_may_be_as_large_as_that_of_a_column():
    write("t", f"k,v\na,{10**20}\n")
    assert ranked("table", "t", Question(by="k", measure="avg", of="v")) == [("a", 10**20)]
    assert ranked("table", "t", Question(by="k", measure="avg", of="v * 1")) == [("a", 10**20)]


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
    assert lines[-1] == "All keys: 28, from 2,508 (▼ -2,480)."


def test_footer_gives_no_percentage_when_refunds_lower_the_total(months):
    def footer(*options):
        shown = cli("top", "december.csv", "--by=product", "--sum=qty*price", "-n2", *options)
        return shown.stdout.splitlines()[-1]

    assert footer() == "The keys shown add up to 30, and all keys to 28."
    assert footer("--where=qty > 0") == "Outside the top 2: 7 of 37 (18.9%)."
