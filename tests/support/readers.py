"""Read pages, pictures and workbooks back with libraries that did not write them."""

import csv
import zipfile
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
from openpyxl.utils.escape import unescape

import sqltopn

SVG = "{http://www.w3.org/2000/svg}"
HOSTILE = [
    "=1+1",
    "{=SUM(A1)}",
    "<script>alert(1)</script>",
    "</td></text>&amp;",
    "<r><t>x</t></r>",
    r"$a^2$ \$ $\bad{$",
    "https://example.org/",
    "007",
    "a\x1b[31m\uffffb",
    "苹果",
]
# Where people read them, control characters are spelled out.
SPELLED = [key.replace("\x1b", r"\x1b").replace("\uffff", r"\uffff") for key in HOSTILE]
HOSTILE_NAME = '<i a="b">Sheet!A1 $x$'


def table(rows, name="t.csv"):
    with open(name, "w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows(rows)
    return name


def hostile_ranking():
    """The values fall from 1,500.25 to below zero. One row is bad."""
    rows = [(key, 1500.25 - 200 * at) for at, key in enumerate(HOSTILE)]
    path = table([(HOSTILE_NAME, "n"), *rows, ("too", "many", "fields")])
    reading = sqltopn.ReadOptions(skip_bad=True, header=True)
    with_ = f"""'k' || "{HOSTILE_NAME.replace('"', '""')}" as <b>"""
    return sqltopn.top(path, by=HOSTILE_NAME, sum="n", with_=with_, reading=reading)


class _Tree(HTMLParser):
    def __init__(self):
        super().__init__()
        self.builder = ElementTree.TreeBuilder()

    def handle_starttag(self, tag, attributes):
        self.builder.start(tag, dict(attributes))
        if tag in ("meta", "col"):
            self.builder.end(tag)

    def handle_endtag(self, tag):
        assert self.builder.end(tag).tag == tag

    def handle_data(self, data):
        self.builder.data(data)


def parse_html(markup):
    tree = _Tree()
    tree.feed(markup)
    return tree.builder.close()


def read_page(path):
    return parse_html(Path(path).read_text(encoding="utf-8"))


def text_of(element):
    return "".join(element.itertext())


def with_class(element, name):
    return [found for found in element.iter() if name in found.get("class", "").split()]


def cells_of(element):
    """The texts of each row, without the bars."""
    rows = ([c for c in row if c.get("class") != "bars"] for row in element.iter("tr"))
    return [[text_of(cell) for cell in row] for row in rows]


def svg_texts(path):
    return ["".join(text.itertext()).strip() for text in ElementTree.parse(path).iter(f"{SVG}text")]


def sheet_rows(path, name=None):
    """openpyxl leaves a workbook's escapes for control characters as they are."""
    book = openpyxl.load_workbook(path)
    rows = (book[name] if name else book.worksheets[0]).values
    return [tuple(unescape(c) if isinstance(c, str) else c for c in row) for row in rows]


def notes_of(path):
    return "\n".join(note for (note,) in sheet_rows(path, "Notes"))


def charts_of(path):
    """Each chart's title, and the ranges that it draws."""
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.startswith("xl/charts/chart")]
        charts = [ElementTree.fromstring(archive.read(name)) for name in names]
    return [
        (text_of(chart.find(".//{*}title")), [f.text for f in chart.findall(".//{*}f")])
        for chart in charts
    ]
