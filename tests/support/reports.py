"""Random sales, and the ways in which programs write them down."""

import csv
import io
from datetime import date, datetime, timedelta
from decimal import Decimal

from helpers import write

ITEMS = ["mug", "pen", "cap", "tea pot", "苹果"]
DAYS = [
    "{d:%Y-%m-%d}",
    "{d:%Y/%m/%d}",
    "{d.month}/{d.day}/{d.year}",
    "{d:%m/%d/%y}",
    "{d:%d/%m/%Y}",
    "{d:%d-%m-%Y}",
    "{d:%d.%m.%Y}",
    "{d.day}-{d:%b-%Y}",
    "{d.day}-{d:%b-%y}",
    "{d:%b} {d.day}, {d.year}",
    "{d:%A, %B} {d.day}, {d.year}",
    "{d.year}年{d.month}月{d.day}日",
]
TIMES = ["", "", " {d:%H:%M}", " {d:%H:%M:%S}", " {d:%I:%M %p}"]
# For an amount that is not negative, and for one that is.
MONEY = [
    ("{}", "-{}"),
    ("{}", "({})"),
    ("${}", "-${}"),
    ("${}", "(${})"),
    ("US${}", "US$-{}"),
    ("{} €", "-{} €"),
    ("{}\xa0€", "−{}\xa0€"),
    ("EUR {}", "EUR -{}"),
    ("¥{}", "-¥{}"),
]
MISSING = ["", "NA", "n/a", "#N/A", "NaN", "NULL", "None", "\\N", "-", "--"]


def random_sales(chance, count):
    """The first sale settles the order of day and month, and the decimal mark."""
    sales = [{"item": "mug", "day": datetime(2021, 11, 28, 13, 5), "amount": Decimal("1204.50")}]
    for _ in range(count):
        day = datetime(2020, 6, 1) + timedelta(minutes=chance.randrange(10**6))
        amount = Decimal(chance.randint(-5_000, 300_000)) / 100
        sales.append(
            {
                "item": chance.choice(ITEMS),
                "day": None if chance.random() < 0.05 else day,
                "amount": None if chance.random() < 0.05 else amount,
            }
        )
    return sales


class Style:
    """How one program writes dates and money."""

    def __init__(self, chance):
        self.chance = chance
        self.time = chance.choice(TIMES)
        self.day, self.money = chance.choice(DAYS) + self.time, chance.choice(MONEY)

    def as_read(self, sale):
        day = sale["day"]
        return {**sale, "day": day and (day if self.time else date(day.year, day.month, day.day))}

    def save(self, name, sales):
        """Each file has its own separator, decimal mark, titles, totals and footers."""
        chance, text = self.chance, io.StringIO()
        separator = chance.choice(",;\t")
        marks = str.maketrans(".,", ",.") if chance.random() < 0.4 else {}
        grouping = chance.choice([",", ""])

        def money(amount):
            if amount is None:
                return chance.choice(MISSING)
            return self.money[amount < 0].format(f"{abs(amount):{grouping}.2f}".translate(marks))

        def total(some):
            return money(sum(sale["amount"] or 0 for sale in some))

        writer = csv.writer(text, delimiter=separator, lineterminator=chance.choice(["\n", "\r\n"]))
        if chance.random() < 0.4:
            writer.writerows([["Sales report"], ["Account", "Acme"], []][: chance.randint(1, 3)])
        writer.writerow(["day", "item", "amount"])
        has_total, has_subtotals = chance.random() < 0.5, chance.random() < 0.4
        half = len(sales) // 2
        for group in (sales[:half], sales[half:]):
            for sale in group:
                day = self.day.format(d=sale["day"]) if sale["day"] else chance.choice(MISSING)
                writer.writerow([day, sale["item"], money(sale["amount"])])
            if has_total and has_subtotals:
                writer.writerow(["", "Subtotal", total(group)])
        if has_total:
            writer.writerow([chance.choice(["Total", "Grand Total", "合计"]), "", total(sales)])
        if chance.random() < 0.4:
            writer.writerows([[], ["Made by the shop", "", ""], ["Page 1 of 1"]])
        write(name, chance.choice(["", "\ufeff"]) + text.getvalue())
