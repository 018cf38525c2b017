"""Files as people save them give the same ranking as clean ones, or a message."""

import bz2
import gzip
import lzma
from collections import Counter

import pytest
from helpers import ranked, summed, write

import sqltopn
from sqltopn import InputError, Question, ReadOptions
from sqltopn.formats.delimited.repairing import mending

HEADERS = {
    "orders": [
        ["orderid", "userid", "payment", "productid"],
        ["Order ID", "USER_ID", "Payment", "Product ID"],
        ["订单ID", "用户ID", "金额", "商品ID"],
    ],
    "table": [["orderid", "userid", "payment", "productid"]],
    "words": [["word", "count"], ["term", "frequency"]],
}
KEYS = ["007", "7", "12E3", "null", "NA", "café", "苹果", "new york", "#tag", "it's", 'say "hi"']


class Saver:
    """Writes one file in a random layout, and remembers which lines it damaged."""

    def __init__(self, chance, kind):
        self.chance, self.kind = chance, kind
        self.delimiter = chance.choice(",;\t|")
        self.quote_all = chance.random() < 0.3
        self.quoting = self.quote_all or kind != "words" or self.delimiter != "\t"
        self.ends = chance.choice([["\n"], ["\r\n"], ["\r"], ["\n", "\r\n"]])
        self.closing = self.delimiter if chance.random() < 0.15 and not self.quote_all else ""
        self.header = chance.choice(HEADERS[kind] + ([None] if kind != "table" else []))
        width = len(HEADERS[kind][0])
        self.order = (
            chance.sample(range(width), width) if self.header and kind != "words" else range(width)
        )
        self.text, self.bad_lines = "", []

    def keys(self):
        return KEYS + (
            ["a,b;c|d", "two\nlines", "ends\n,"] if self.quoting and self.kind != "words" else []
        )

    def add(self, line):
        self.text += line + self.chance.choice(self.ends)

    def add_row(self, cells):
        def field(cell):
            if self.quote_all or (self.quoting and set(cell) & set(f'"\n{self.delimiter}')):
                return '"' + cell.replace('"', '""') + '"'
            return self.chance.choice(["", "", " "]) + cell

        self.add(self.delimiter.join(field(cells[at]) for at in self.order) + self.closing)

    def add_damage(self):
        too_many = self.delimiter.join("123456")
        unclosed = self.delimiter.join(["1", '"2', "3", "4"][: len(self.order)])
        self.bad_lines.append(len(self.text.encode().splitlines()) + 1)
        self.add(self.chance.choice(["stray", too_many, *([unclosed] if self.quoting else [])]))

    def save(self, name, rows, damage):
        chance = self.chance
        if self.header:
            if chance.random() < 0.2:
                self.add("Export")
            self.add_row(self.header)
        for number, (key, amount) in enumerate(rows):
            self.add_row(
                [key, str(amount)]
                if self.kind == "words"
                else [f"o{number}", "u1", str(amount), key]
            )
            if number > 3 and chance.random() < damage:
                self.add_damage()
            if chance.random() < 0.02:
                self.add(chance.choice(["", "  ", self.delimiter * 3]))
        text = chance.choice(["", "\ufeff"]) + (
            self.text.rstrip("\r\n") if chance.random() < 0.3 else self.text
        )
        write(
            name,
            chance.choice([bytes, bytes, gzip.compress, bz2.compress, lzma.compress])(
                text.encode()
            ),
        )


@pytest.mark.seeds(16)
def test_random_layouts_give_the_plain_count_and_account_for_every_row(chance, monkeypatch):
    monkeypatch.setattr(mending, "_BLOCK", chance.choice([200, 2**16]))
    kind, damage = chance.choice(list(HEADERS)), chance.choice([0, 0.05])
    sums, written, bad_lines = Counter(), 0, []
    for name in ("in/a", "in/b"):
        saver = Saver(chance, kind)
        rows = [
            (chance.choice(saver.keys()), chance.randint(1, 99))
            for _ in range(chance.randint(5, 80))
        ]
        saver.save(name, rows, damage)
        for key, amount in rows:
            sums[key] += amount
        written += len(rows) + len(saver.bad_lines)
        bad_lines += [(name, line) for line in saver.bad_lines]

    question = Question(n=99) if kind == "words" else summed("payment", by=("productid",), n=99)
    result = sqltopn.top(kind, "in", question, reading=ReadOptions(skip_bad=True))
    assert [row[1:] for row in result.rows] == sorted(
        sums.items(), key=lambda e: (-e[1], e[0].encode())
    )
    assert (result.rows_read + result.bad_rows, result.bad_rows) == (written, len(bad_lines))
    if bad_lines:
        with pytest.raises(InputError, match="^{}:{}: ".format(*bad_lines[0])):
            sqltopn.top(kind, "in", question)
        job = sqltopn.JobOptions(split_size=chance.randint(150, 900))
        split = sqltopn.map_reduce(
            kind, "in", question, job=job, reading=ReadOptions(skip_bad=True)
        )
        assert (split.rows, split.bad_rows) == (result.rows, result.bad_rows)


@pytest.mark.parametrize(
    "text",
    [
        "sep=;\no1;u;1;A\no2;u;2;A\no3;u;5;B\n",
        "Orders, March\n\nnote,Product ID,payment,user_id,ORDERID\n"
        "x,A,1,u,o\nx,A,2,u,o\nx,B,5,u,o\n",
        'o1, u, 1,  "A"\no2,u,2,"A" \no3,u,5,\u00a0B\t\n',
        "o1,u,1,A\n\ufefforderid,userid,payment,productid\no2,u,2,A\no3,u,5,B\n",
        '"o1",u,1,A\n\ufeff"Order ID","User ID",Payment,"Product ID"\n"o2",u,2,A\no3,u,5,B\n',
        "March;;;\norderid;userid;payment;productid\no;u;1;A\nApril;;;\norderid;userid;payment;productid\no;u;2;A\no;u;5;B\n",
        '"A title\nof two lines"\norderid,userid,payment,productid\no,u,1,A\no,u,2,A\no,u,5,B\n',
        "\n" * 70_000 + "o1|u|1|A\no2|u|2|A\no3|u|5|B\n",
    ],
    ids=["sep", "title", "padding", "cat", "cat quoted", "cat titled", "long title", "blank start"],
)
def test_orders_saved_another_way(text):
    assert ranked("orders", write("o", text), summed("payment")) == [("B", 5), ("A", 3)]


@pytest.mark.parametrize(
    "text",
    [
        "new york 12\n42 7\n",
        "     12 new york\n      7 42\n",
        "12\tnew york\n7\t42\n",
        '"word"\t"count"\n"new york"\t12\n"42"\t7\n',
        "Word counts 2024\nword count\nnew york 12\n42 7\n",
        '"new york"  "12"\n"42" "7"\n',
        "Word list\nword count\nnew york   12 \n\n42 7\n",
        "rank,word,count\n1,new york,12\n2,42,7\n",
        "new york\u3000\t 12.0\n42\t+7\n",
    ],
)
def test_words_saved_another_way(text):
    assert ranked("words", write("w", text)) == [("new york", 12), ("42", 7)]


def test_header_of_words_is_announced():
    notices = sqltopn.top("words", write("w", "Counts\nterm\tn\na\t1\nterm\tn\n")).notices
    assert [notice.split("skipped ")[1][:10] for notice in notices] == [
        "1 title li",
        "the header",
        "1 repeated",
    ]


def test_spellings_of_one_key_are_one_key():
    write("w", "caf\u00e9\t1\ncafe\u0301\t2\n\ufeffcaf\u00e9\t4\nCAF\u00c9\t8\n")
    assert ranked("words", "w") == [("CAFÉ", 8), ("café", 7)]
    assert ranked("words", "w", Question(ignore_case=True)) == [("café", 15)]


@pytest.mark.parametrize("padding", [" ", "\t", "\v", "\f"])
def test_padding_is_trimmed_in_a_file_of_plain_ascii(padding):
    assert ranked("orders", write("o", f"o,u,1,A\no,u,1,A{padding}\n")) == [("A", 2)]


@pytest.mark.parametrize(
    ("text", "key", "expected"),
    [
        ("name\nAnn Lee\nBo Li\n\nAnn Lee\n", "name", [("Ann Lee", 2), ("Bo Li", 1)]),
        ("id   n\na    1\n a 2\n", "id", [("a", 2)]),
        (",k,k\n0,a,b\n1,a,\n,,\n", "k_2", [("b", 1), (None, 1)]),
        ("Report\nMade by:,me\n\nk,a,b,c\nx,1,2,3\nx,1,2,3\n", "k", [("x", 2)]),
        ("k;price\na;1,5\na;2,5\n", "K", [("a", 2)]),
        ("k,2023,2024\na,1,2\n", "k", [("a", 1)]),
        ("Source,WDI\nUpdated,today\n\nk,2023,2024\na,1,2\n", "k", [("a", 1)]),
        ("Made Jan 5, 2024, 10:00\nk,a,b,c\nx,1,2,3\n", "k", [("x", 1)]),
        ("name,k,,\nann,Rome,x,y\nbo,Rome,x,y\n", "k", [("Rome", 2)]),
        ("Sales\nk,a,b\nx,1,2\nx,,\nSales\nk,a,b\nx,1,2\n", "k", [("x", 3)]),
        ('k\na\n""\n\n""\n', "k", [(None, 2), ("a", 1)]),
    ],
    ids=[
        "one column",
        "spaces",
        "odd names",
        "titles",
        "decimal commas",
        "years",
        "notes above years",
        "title with commas",
        "nameless columns",
        "sparse row above a title",
        "missing value",
    ],
)
def test_table_layouts(text, key, expected):
    assert ranked("table", write("t", text), Question(by=(key,))) == expected


def test_tables_are_matched_by_column_name():
    paths = [write("a", "k,n\nx,1\n"), write("b", "N;extra;K\n2;e;x\n")]
    assert ranked("table", paths, summed("n", by=("k",))) == [("x", 3)]
    with pytest.raises(InputError, match="a: no column is called extra"):
        ranked("table", paths, Question(by=("extra",)))


def test_options_settle_what_the_start_cannot():
    write("o", "date,shop,item,amount\n2024-01-01,S1,A,5\n")
    assert ranked("orders", "o", columns=("orderid", "userid", "productid", "payment")) == [
        ("A", 1)
    ]
    write("t", 'junk "\nmore\nx:1\nx:2\n')
    assert ranked(
        "table", "t", summed("c2", by=("c1",)), skip_lines=2, header=False, delimiter=":"
    ) == [("x", 3)]
    assert ranked("words", write("w", "12 404\n"), columns=("count", "word")) == [("404", 12)]


@pytest.mark.parametrize(
    ("kind", "text", "remedy"),
    [
        ("orders", "date,shop,item,amount\n2024-01-01,S1,A,5\n", "--columns"),
        ("orders", "id,customer,amount_2024,sku\no1,u1,5,p1\n", "--columns"),
        ("orders", "0,1,2,3\no1,u1,5,p1\n", "--columns"),
        ("orders", "col1,col2,col3,col4\no1,u1,5,A\n", "--columns"),
        ("orders", "o,u,1,A\nproductid,userid,payment,orderid\nA,u,1,o\n", "pass them separately"),
        ("table", "k,n\na,1\nn,k\n2,a\n", "pass them separately"),
        ("table", "k;a,b\nx;1,5\n", "--delimiter"),
        ("words", "the 1,234\nof 2,345\n", "--delimiter"),
    ],
)
def test_two_readings_stop_the_run_and_name_the_remedy(kind, text, remedy):
    with pytest.raises(InputError, match=remedy):
        ranked(
            kind, write("f", text), Question(by=("k",) if kind == "table" else ()), skip_bad=True
        )


def test_padding_shows_that_counts_come_first_even_before_numbers():
    assert ranked("words", write("w", "      3 GET /a 200\n     12 404\n")) == [
        ("404", 12),
        ("GET /a 200", 3),
    ]
    assert ranked("words", write("w", "2024 3\n1999 12\n")) == [("1999", 12), ("2024", 3)]


def test_orders_with_bad_payments_above_a_header_are_not_titles():
    assert ranked(
        "orders", write("o", "o1,u1,$5,p1\n" * 3 + "orderid,userid,payment,productid\n")
    ) == [("p1", 3)]


def test_columns_that_contradict_a_header_need_header():
    write("o", "productid,userid,payment,orderid\np1,u1,5,o1\n")
    columns = ("orderid", "userid", "payment", "productid")
    for kind in ("orders", "table"):
        with pytest.raises(InputError, match="another order"):
            ranked(kind, "o", Question(by="productid"), columns=columns)
        assert ranked(kind, "o", Question(by="productid"), columns=columns, header=True) == [
            ("o1", 1)
        ]
