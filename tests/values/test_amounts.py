"""Signs as banks and bookkeepers write them, and advice where many values cannot be read."""

import shlex
from decimal import Decimal

import pytest
from helpers import ranked, summed, write

import sqltopn
from sqltopn import InputError, Question, ReadOptions


def save(cells):
    write("t", "k,v\n" + "".join(f'k{at:03},"{cell}"\n' for at, cell in enumerate(cells)))


def values(of="v", **reading):
    found = ranked("table", "t", summed(of, by="k", n="all"), header=True, **reading)
    return [value for _, value in sorted(found)]


@pytest.mark.parametrize(
    ("usual", "signed"),
    [
        ("$1.00", {"- $220.00": -220, "+ $35.00": 35, "$1,007.50-": "-1007.5", "$ -": None}),
        ("1.00", {"7.00-": -7, "- 2.50": "-2.5", "1,200.25 -": "-1200.25", "5-": -5}),
        ("1,00 €", {"7,00- €": -7, "8,00 €-": -8, "- €": None}),
        ("CHF 1.00", {"CHF 12.-": 12, "CHF -": None, "CHF 3.50-": "-3.5"}),
    ],
)
def test_signs_are_read_wherever_they_first_show(usual, signed, fast_paths):
    save([usual] * 60 + list(signed))
    assert values() == [1] * 60 + [value and Decimal(value) for value in signed.values()]


def test_open_range_among_whole_numbers_is_not_negative():
    save(["2017", "2018", "2019-"])
    assert sqltopn.sql("select max(v) from t", tables={"t": "t"}).rows == [("2019-",)]


@pytest.mark.parametrize("usual", ["$2", "$2.5", "$2.25", "$0.125", "$2.0625"])
def test_late_number_with_two_readings_is_never_taken_for_a_usual_one(usual, fast_paths):
    outcomes = []
    for cells in ([usual] * 60 + ["$1.250"], ["$1.250"] + [usual] * 60):
        save(cells)
        try:
            outcomes.append(sum(values()))
        except InputError as error:
            outcomes.append("--decimal" in str(error))
    assert outcomes == [True if usual == "$2" else 60 * Decimal(usual[1:]) + Decimal("1.25")] * 2


@pytest.mark.parametrize(
    "cells",
    [
        {"1.5k": 1500, "900": 900, "2M": 2_000_000, "3": 3, "4": 4},
        {"1200 kg": 1200, "12.5 kg": "12.5"},
        {"$1.5k": 1500, "$2M": 2_000_000, "$7": 7},
        {"1:30": 90, "12:05": 725},
        {"Rs 12": 12, "Rs -3": -3},
        {"1:00:30": 3630, "0:02:00": 120},
    ],
)
def test_many_unread_numbers_get_an_expression_that_reads_them(cells):
    save(cells)
    with pytest.raises(InputError, match="use this expression") as stop:
        values()
    assert "--skip-bad" not in str(stop.value)
    assert "=text" not in str(stop.value)
    (expression,) = shlex.split(str(stop.value).splitlines()[-1])
    assert values(expression) == list(map(Decimal, cells.values()))


@pytest.mark.parametrize(
    "cells",
    [
        ["12.50 CR", "3.00 DR", "7.00 CR"],
        ["12.50 CR", "3.00", "7.00 CR"],
        ["5 kg", "7 kg", "pending"],
        ["1.250 kg", "2.500 kg"],
        ["1,200 kg", "12.5 kg"],
        ["1.5k", "2.5k", "1,200.50"],
        ["1:30", "1:02:03", "2:45"],
        ["-Rs 12", "-Rs 3"],
        ["1.5", "2.5", "3.25", "4,5", "5,5"],
    ],
)
def test_no_expression_is_offered_that_would_misread_or_drop_a_cell(cells):
    save(cells)
    with pytest.raises(InputError, match="no one clear notation") as stop:
        values()
    assert "--skip-bad" not in str(stop.value)


def test_many_unread_dates_get_the_option_that_reads_them():
    save(["2026_03_18", "2026_03_19", "2026_04_01"])
    question = Question(by="v:month")
    with pytest.raises(InputError, match="--type v=date:FORMAT") as stop:
        ranked("table", "t", question, header=True)
    assert "--skip-bad" not in str(stop.value)
    found = ranked("table", "t", question, header=True, types={"v": "date:%Y_%m_%d"})
    assert found == [("2026-03", 2), ("2026-04", 1)]


@pytest.mark.parametrize(
    ("cells", "question"),
    [
        (["1", "2", "3", "TBD", "TBD"], {"by": "k", "sum": "v"}),
        (["1"] * 20 + ["12x", "13x"], {"by": "k", "sum": "v"}),
        (["1", "2", "TBD"], {"by": "k", "sum": "v * 2"}),
        (["2026-03-18"] * 3 + ["0000-00-00"] * 2, {"by": "v:month"}),
    ],
)
def test_words_and_slips_may_be_skipped_but_not_summed_as_text(cells, question):
    save(cells)
    with pytest.raises(InputError, match="--skip-bad") as stop:
        sqltopn.top("t", **question)
    assert "=text" not in str(stop.value)
    assert sqltopn.top("t", **question, reading=ReadOptions(skip_bad=True)).bad_values
