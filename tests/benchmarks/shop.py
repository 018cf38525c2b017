"""Rows shaped like an online shop's export: codes, quoted names, returns and missing customers."""

import csv
import io
import random
from datetime import datetime, timedelta

COLUMNS = {
    "InvoiceNo": "VARCHAR",
    "StockCode": "VARCHAR",
    "Description": "VARCHAR",
    "Quantity": "BIGINT",
    "InvoiceDate": "TIMESTAMP",
    "UnitPrice": "DECIMAL(18, 2)",
    "CustomerID": "DOUBLE",
    "Country": "VARCHAR",
}
_WORDS = ["RED", "BLUE", "HANGING", "PAPER", "METAL", "HEART", "LANTERN", "BOX", "MUG", "CARD"]
_COUNTRIES = ["United Kingdom"] * 30 + ["France", "Germany", "EIRE", "Norway", "Spain"]


def write_shop(folder, files=4, copies=135, rows=7419):
    """Each file is a header and some copies of one block of rows."""
    chance, block = random.Random(0), io.StringIO()
    products = [_product(chance, number) for number in range(1900)]
    writer, moment = csv.writer(block, lineterminator="\n"), datetime(2010, 12, 1, 8)
    for number in range(rows):
        if number % 18 == 0:
            returned, moment = chance.random() < 0.02, moment + timedelta(minutes=9)
            invoice = f"{'C' * returned}{536365 + number // 18}"
            customer = "" if chance.random() < 0.3 else f"{chance.randint(12000, 18000)}.0"
            country = chance.choice(_COUNTRIES)
        code, name, price = products[int(len(products) * chance.random() ** 2)]
        quantity = chance.choice([1, 1, 2, 3, 6, 12, 24, 48]) * (-1 if returned else 1)
        writer.writerow([invoice, code, name, quantity, moment, price, customer, country])
    # The last quote could also open a field, which makes it harder to see that all are closed.
    writer.writerow([invoice, "22000", "GIFT WRAP,RIBBON,", 1, moment, 0.42, "", country])
    for number in range(files):
        text = ",".join(COLUMNS) + "\n" + block.getvalue() * copies
        (folder / f"shop{number}.csv").write_text(text)


def _product(chance, number):
    name = " ".join(chance.choices(_WORDS, k=chance.randint(4, 6)))
    if chance.random() < 0.02:
        name = name.replace(" ", chance.choice([",", '" ']), 1)
    code = f"{20000 + number}{chance.choice(['', '', '', 'A', 'B'])}"
    return code, name + " " * (chance.random() < 0.2), chance.randint(10, 1500) / 100


STORE_COLUMNS = dict.fromkeys(["Order Date", "Customer", "Product", "Amount", "Note"], "VARCHAR")
_NAMES = [
    "Café Müller",
    "Søndergård ApS",
    "茶之家",
    "Niño & Hijos",
    "Corner Shop",
    "Mill, Pond & Co",
]


def write_store(folder, rows, files=4):
    """As a US spreadsheet saves them: CRLF, 3/5/2019, "$1,204.50", a line break in some notes."""
    chance = random.Random(0)
    days = [datetime(2019, 1, 1) + timedelta(days=number) for number in range(730)]
    for number in range(files):
        with (folder / f"store{number}.csv").open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(STORE_COLUMNS)
            for _ in range(rows // files):
                day, amount = chance.choice(days), chance.randrange(300_000) / 100
                writer.writerow(
                    [
                        f"{day.month}/{day.day}/{day.year}",
                        f"{chance.choice(_NAMES)} {chance.randrange(900)}",
                        f"{chance.choice(_WORDS)} {chance.choice(_WORDS)}",
                        f"${amount:,.2f}",
                        "Call first.\nBack door." if chance.random() < 0.01 else "Leave at desk",
                    ]
                )
