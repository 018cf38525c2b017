"""Numbers are exact, or bad; never rounded or reinterpreted."""

from decimal import Decimal
from fractions import Fraction
from itertools import product

import pytest
from helpers import ranked, summed, write

import sqltopn
from sqltopn import InputError, Question

PAST_THE_START = 9000


def payments(*values, filler=None, **reading):
    """The sum of each value, on its own, after enough `filler` rows to fill the file's start."""
    rows = [f"o;u;{filler};filler\n"] * (PAST_THE_START if filler else 0)
    write("o", "".join(rows + [f"o;u;{value};k{at}\n" for at, value in enumerate(values)]))
    found = dict(ranked("orders", "o", summed("payment", n=1000), **reading))
    return [found[f"k{at}"] for at in range(len(values))]


@pytest.mark.parametrize("filler", [None, "1", "0.5"])
def test_plain_spellings(filler):
    texts = [
        "12",
        "-3.50",
        "+7",
        "12.0",
        "1.2E+3",
        "0.30000000000000004",
        ".5",
        "007",
        "25e-3",
        str(2**65),
    ]
    assert payments(*texts, filler=filler) == list(map(Decimal, texts))


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["12,50", "1.234,50", "1.234", "1 234"], ["12.5", "1234.5", "1234", "1234"]),
        (["1,234.50", "1,234", "1.422"], ["1234.5", "1234", "1.422"]),
        (["1\u00a0234", "1'234'567"], ["1234", "1234567"]),
    ],
)
def test_the_start_of_the_file_settles_the_notation(texts, values):
    assert payments(*texts) == list(map(Decimal, values))


@pytest.mark.parametrize("text", ["1,234", "1.422"])
def test_number_with_two_readings_needs_decimal(text):
    for options in ({"skip_bad": True}, {"filler": "5"}):
        with pytest.raises(InputError, match="--decimal"):
            payments(text, **options)
    as_fraction, as_thousands = Decimal(text.replace(",", ".")), int(text[0] + text[2:])
    assert payments(text, decimal=text[1]) == [as_fraction]
    assert payments(text, decimal=".,".replace(text[1], "")) == [as_thousands]


def test_another_column_of_a_table_can_settle_the_notation():
    assert ranked("table", write("t", "k;n;price\na;1.422;2,5\n"), summed("n", by=("k",))) == [
        ("a", 1422)
    ]


@pytest.mark.parametrize(
    "text", ["TBD", "inf", "0x10", "#REF!", "1_000", "12,50", "1.2.3", "٣", "5$5"]
)
def test_bad_value_stops_a_sum_but_not_a_count(text):
    with pytest.raises(InputError, match=f"o:{PAST_THE_START + 1}: payment"):
        payments(text, filler="2.5")
    assert ranked("orders", "o")[1] == ("k0", 1)
    assert payments(text, "", filler="2.5", skip_bad=True) == [None, None]


def test_more_than_38_digits_is_refused():
    with pytest.raises(InputError, match="38"):
        payments("1e40")
    with pytest.raises(sqltopn.QueryError, match="38 digits"):
        ranked("words", write("w", f"a\t{'9' * 38}\n" * 2))


@pytest.mark.seeds(15)
def test_random_numbers_are_read_exactly(chance):
    comma, texts, values = chance.random() < 0.5, ["0.5"], [Fraction(1, 2)]
    for _ in range(30):
        value = Decimal(chance.randint(-(10**14), 10**14) // 10 ** chance.randint(0, 14)).scaleb(
            -chance.randint(0, 9)
        )
        texts.append(format(value, chance.choice(["f", ",f", "+f", "e", "E"])))
        values.append(Fraction(value))
    texts = [text.translate(str.maketrans(".,", ",.")) for text in texts] if comma else texts
    assert list(map(Fraction, payments(*texts, filler=chance.choice([None, texts[0]])))) == values


def test_table_columns_get_the_type_that_most_values_have():
    columns = {
        "n": ("1", "2", "BIGINT"),
        "wide": ("1", "1" + "0" * 20, "DECIMAL(21,0)"),
        "money": ("1", "2.50", "DECIMAL(20,1)"),
        "zip": ("1", "08123", "VARCHAR"),
        "late": ("1", "x1", "VARCHAR"),
        "huge": ("1", "9" * 40, "VARCHAR"),
        "day": ("2024-01-31", "", "DATE"),
        "no_day": ("2024-01-31", "2024-02-30", "DATE"),
        "us_day": ("01/02/2024", "01/22/2024", "DATE"),
        "time": ("2024-01-31", "2024-01-31T10:00:00", "TIMESTAMP"),
        "zoned": ("2024-01-31T10:00:00Z", "2024-01-31 10:00:00+01:00", "TIMESTAMP WITH TIME ZONE"),
    }
    first, last, types = zip(*columns.values(), strict=True)
    write("t", "\n".join(map(",".join, [columns, *[first] * 2000, last])))
    assert [row[1] for row in sqltopn.sql("describe t", tables={"t": "t"}).rows] == list(types)


def test_unclear_table_column_fails_only_when_it_is_used():
    write("t", "k;n\na;1.422\n")
    assert sqltopn.sql("select k from t", tables={"t": "t"}).rows == [("a",)]
    with pytest.raises(sqltopn.QueryError, match="--decimal"):
        sqltopn.sql("select n from t", tables={"t": "t"})
    with pytest.raises(InputError, match="--decimal"):
        ranked("table", "t", Question(by=("k",), where="n > 2"))


@pytest.mark.parametrize("text", ['k,n,sizes\na,1.250,"8,10"\n', "k;n;version\na;1.250;1.2\n"])
def test_a_column_at_odds_with_the_separator_settles_nothing(text):
    with pytest.raises(InputError, match="--decimal"):
        ranked("table", write("t", text), summed("n", by="k"))


def test_no_short_spelling_that_only_duckdb_takes_for_a_number_is_one():
    short = ("".join(letters) for size in (3, 4) for letters in product("019_exF.", repeat=size))
    cells = [cell for cell in short if set(cell) & set("_xF")] + ["0xFFFFFF", "1_0e3", "1_0e7"]
    write("t", "k,n\n" + "a,1\n" * 9000 + "".join(f"b,{cell}\n" for cell in cells))
    result = sqltopn.top("t", by="k", sum="n", reading=sqltopn.ReadOptions(skip_bad=True))
    assert (result.rows, result.bad_values) == ([(1, "a", 9000), (2, "b", None)], len(cells))
