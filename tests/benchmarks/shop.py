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
