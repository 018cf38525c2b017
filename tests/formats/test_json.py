"""JSON Lines and arrays."""

import gzip
import json
from decimal import Decimal

import pytest
from helpers import cli, ranked, summed, write

import sqltopn
from sqltopn import InputError, JobOptions, Question, ReadOptions, UsageError
from sqltopn.formats.json.fields import Structure
from sqltopn.runtime.engine import Engine
from sqltopn.runtime.sql import literal

GOOD = '{"k": "a", "n": 1}\n'
BY_K = Question(by="k")


def test_nested_fields_are_columns_also_in_expressions():
    write("j", '{"item": {"sku": "007", "tags": [1, 2]}, "n": 2}\n{"item": "none", "n": 3}\n')
    assert cli("export", "j", "-f", "tsv").stdout.splitlines()[0] == "item\titem.sku\titem.tags\tn"
    question = summed("n * length(item.sku)", by="item.sku", where="item.sku = '007'")
    assert ranked("table", "j", question) == [("007", 6)]
    with pytest.raises(UsageError, match=r"(?s)no column is called item\.sky.*mean item\.sku"):
        ranked("table", "j", Question(by="item.sky"))


@pytest.mark.parametrize("layout", ["{}\n{}\n", "[{}, {}]", "[\n{},\n{}\n]\n"])
@pytest.mark.parametrize("number", ["0.1", "19.99", "0.009382329945269744", "1" * 25])
def test_printed_floats_and_whole_numbers_stay_as_written(layout, number):
    record = f'{{"k": "x\\": 0.12345678901234567890,", "deep": {{"n": {number}}}}}'
    write("j", layout.format(record, record))
    rows = ranked("table", "j", summed("deep.n", by="k"))
    assert rows == [('x": 0.12345678901234567890,', 2 * Decimal(number))]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_field_that_first_shows_late_counts(pack):
    write("in/a", pack((GOOD * 5000 + '{"k": "b", "late": {"n": 2.5}, "file": "f"}\n').encode()))
    write("in/b", GOOD)
    assert ranked("table", "in", summed("late.n", by="k")) == [("b", 2.5), ("a", None)]
    assert ranked("table", "in", Question(by="k", where="late.n > 1")) == [("b", 1)]
    assert ranked("table", "in", Question(by="file")) == [(None, 5001), ("f", 1)]
    assert sqltopn.sql("from t limit 0", tables={"t": "in"}).columns == ["k", "n", "late.n", "file"]


def test_columns_are_not_all_looked_for_if_the_first_records_have_the_questions(steps):
    assert ranked("table", write("j", GOOD * 5000), summed("n * 2", by="k")) == [("a", 10_000)]
    assert "find every field" not in steps()


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ('{"k": "b", "n"', "not valid JSON"),
        ('{"k": "\\ud83d"}', "not valid JSON"),
        ("[1]", "not a JSON object"),
        ("null", "not a JSON object"),
        ('{"k": 1, "k": 2}', "a field is given twice"),
    ],
)
def test_broken_line_is_a_bad_row(line, reason):
    write("j", f"\ufeff{GOOD}\r\n{line}\n{GOOD}" + '{"k": "a", "n": "many"}')
    with pytest.raises(InputError, match=f"j:3: {reason}"):
        ranked("table", "j", BY_K)
    reading, job = ReadOptions(rejects="bad.csv"), JobOptions(split_size=25)
    result = sqltopn.map_reduce("j", summed("n", by="k"), reading=reading, job=job)
    assert (result.rows, result.bad_rows, result.bad_values) == ([(1, "a", 2)], 1, 1)
    with open("bad.csv") as rejects:
        assert [row.split(",")[1] for row in rejects] == ["line", "3", "5"]


@pytest.mark.parametrize("end", ["", ",", ',\n{"k"', '\n{"k": "b"}]', "]\n[]"])
def test_broken_array_cannot_be_skipped(end):
    with pytest.raises(InputError, match=r"j:[34]: the JSON is broken or cut short"):
        ranked("table", write("j", '[\n{"k": "a"},\n{"k": "a"}' + end), BY_K, skip_bad=True)


def test_faults_in_an_array_are_placed_by_line():
    write(
        "j",
        json.dumps([{"k": "a", "n": 1}, 7, {"k": "a", "n": 2}, {"k": "a", "n": "TBD"}], indent=1),
    )
    with pytest.raises(InputError, match="j:6: not a JSON object"):
        ranked("table", "j", BY_K)
    assert ranked("table", "j", summed("n", by="k"), rejects="bad.csv") == [("a", 3)]
    with open("bad.csv") as rejects:
        assert [row.split(",")[1] for row in rejects] == ["line", "6", "11"]


@pytest.mark.parametrize(
    "content",
    [
        '{\n  "k": "a"\n}\n{\n  "k": "a"\n}\n',
        '{"k": "a"}\r{"k": "a"}\r',
        '\n\n {"k": "a"}\n\ufeff{"k": "a"}',
        '{"k": "a", "K": 1, "": 2, "x/y~": 3}\n{"k": "a", "filename": 4}\n',
        '{"k": "a"}\n{"K": "a"}\n',
        'payload\tk\n{"x": 1}\ta\n{"x": 2}\ta\n',
        'old\tk\tnew\n{"x": 1}\ta\t{"x": 2}\n{"x": 2}\ta\t{"x": 3}\n',
    ],
)
def test_json_as_it_is_saved(content):
    assert ranked("table", write("j", content), BY_K) == [("a", 2)]


def test_equal_numbers_are_one_key_and_a_banner_can_be_skipped():
    write("j", 'started\n{"k": 10}\n{"k": 10.0}\n{"k": 1e1}\nstopped')
    assert ranked("table", "j", BY_K, skip_lines=1, skip_bad=True) == [("10", 3)]
    with pytest.raises(InputError, match="j:5: not valid JSON"):
        ranked("table", "j", BY_K, skip_lines=1)


def test_json_in_another_encoding_empty_or_wholly_broken():
    assert ranked("table", write("j", GOOD.encode("utf-16")), BY_K, encoding="utf-16") == [("a", 1)]
    assert ranked("table", [write("none", "[]\n"), write("j", GOOD)], BY_K) == [("a", 1)]
    with pytest.raises(InputError, match="broken:1: not valid JSON"):
        ranked("table", write("broken", '{"k": a}\n'), BY_K, skip_bad=True)


def test_list_that_is_written_as_json_reads_back():
    sqltopn.export("words", write("w", "a\t1\nb\t2\na\t4\n"), "list.json")
    assert ranked("words", "list.json") == [("a", 5), ("b", 2)]


def test_spelling_that_first_shows_late_is_the_same_column_unless_a_record_has_both():
    early = '{"name": "a", "item": {"sku": "a"}}\n' * 3000
    late = '{"Name": "b", "Item": {"SKU": "b"}}\n{"item": 7}\n'
    for key in ("name", "item.sku"):
        rows = sqltopn.top(write("f.jsonl", early + late), by=key).rows
        assert rows == [(1, "a", 3000), (2, "b", 1), (2, None, 1)]
        rows = sqltopn.top(write("f.jsonl", early + late + '{"name": 1, "NAME": 2}'), by=key).rows
        assert "b" not in [row[1] for row in rows]


def test_length_of_a_list_is_the_number_of_its_items():
    write("f.jsonl", '{"k": "a", "tags": ["x", "y,z"]}\n{"k": "a", "tags": []}\n{"k": "a"}\n')
    write("g.jsonl", '{"k": "b", "tags": "hello"}\n{"k": "b", "tags": "12345"}\n')
    rows = sqltopn.top(["f.jsonl", "g.jsonl"], by="k", sum="len(tags)").rows
    assert rows == [(1, "a", 2), (1, "b", 2)]


def test_longer_fraction_is_the_double_that_it_names_unless_it_is_a_string():
    long = "0.10000000000000000001"
    write("f.jsonl", f'{{"k": {long}}}\n{{"k": 0.1}}\n{{"k": "{long}"}}\n')
    assert ranked("table", "f.jsonl", BY_K) == [("0.1", 2), (long, 1)]


@pytest.mark.parametrize("layout", ["{}\n{}\n{}", "[{}, {}, {}]"])
@pytest.mark.parametrize("place", [1, 2])
@pytest.mark.parametrize("bad", ["null", "7"])
def test_record_that_is_no_object_is_found_even_if_no_field_is_read(layout, place, bad):
    records = ['{"k": null, "tags": [null, {}]}'] * 3
    records[place] = bad
    with pytest.raises(InputError, match="not a JSON object"):
        sqltopn.top(write("f.json", layout.format(*records)), by="file")


@pytest.mark.seeds(2)
def test_record_that_the_search_for_fields_passes_over_has_nothing_new(chance):
    def value(depth):
        plain = [None, 1, -2.5e30, True, 'a"}', [], [1, "]"], [{"a": 1}], {}]
        return record(depth + 1) if depth < 2 and chance.random() < 0.1 else chance.choice(plain)

    def record(depth=0):
        return {key: value(depth) for key in chance.sample(["a", "b", "é.", "A", '"'], 2)}

    structure, passed_over = Structure(), 0
    with Engine() as engine:
        for new in (record() for _ in range(100)):
            text = json.dumps(new, ensure_ascii=False, indent=chance.choice([None, 1]))
            test = f"SELECT regexp_full_match({literal(text)}, {literal(structure.pattern())})"
            before = structure.has_case_clash, [found.paths for found in structure.fields()]
            structure.add(new)
            if engine.row(test)[0]:
                passed_over += 1
                assert before == (structure.has_case_clash, [f.paths for f in structure.fields()])
    assert 10 < passed_over < 90


def test_empty_object_that_comes_late_adds_no_column():
    write("f.jsonl", '{"a": {"b": 1}}\n' * 5000 + '{"a": {}, "c": 1}\n')
    assert sqltopn.sql("from t limit 0", tables={"t": "f.jsonl"}).columns == ["a.b", "c"]


def test_fields_of_the_records_around_broken_ones_are_columns():
    write("f.jsonl", '{"a": 1}\n{"b": [1\n2]}\n{"c": 3}\n{"x": 1},{"y": 2}\n{"d": 4}\n')
    reading = sqltopn.ReadOptions(skip_bad=True)
    result = sqltopn.sql("from t", tables={"t": "f.jsonl"}, reading=reading)
    assert (result.columns, result.bad_rows) == (["a", "c", "d"], 3)


@pytest.mark.parametrize("values", [["a", "b, c", "a"], [1, 2, 2], [[1, "a"], [2, None]] * 999])
@pytest.mark.parametrize("indent", [None, 1])
def test_array_of_bare_values_is_not_taken_for_a_table(values, indent):
    with pytest.raises(InputError, match="only bare values"):
        sqltopn.look(write("list.json", json.dumps(values, indent=indent)))


def test_object_with_ever_new_keys_is_one_column_and_hides_no_late_field():
    lines = (json.dumps({"k": "a" * 99, "seen": {f"user{n}": {"n": n}}}) for n in range(4000))
    write("f.jsonl", "\n".join(lines) + '\n{"seen": {"last": [1]}, "late": 1}\n')
    result = sqltopn.sql("from t where late = 1", tables={"t": "f.jsonl"})
    assert result.dicts() == [{"k": None, "seen": '{"last":[1]}', "late": 1}]


def test_last_record_that_is_a_sum_without_a_label_is_left_out():
    write("f.jsonl", '{"k": "a", "n": 3}\n{"k": "b", "n": 5}\n{"k": "a", "n": 9}\n{"n": 17}\n')
    assert ranked("table", "f.jsonl", summed("n", by="k")) == [("a", 12), ("b", 5)]


def test_list_is_suggested_only_where_it_can_be_picked():
    reply = {"data": {"items": [{"k": "a"}]}}
    with pytest.raises(UsageError, match=r"name that: 'one\[data\.items\]'"):
        ranked("table", write("one", json.dumps(reply)), BY_K)
    assert ranked("table", "one[data.items]", BY_K) == [("a", 1)]
    with pytest.raises(UsageError, match=r"the columns are data\.items$"):
        ranked("table", write("array", json.dumps([reply])), BY_K)
