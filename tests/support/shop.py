"""Makes the shop export in fixtures/shop. Run this file to write it again."""

import calendar
import random
from pathlib import Path

FOLDER = Path(__file__).parents[2] / "fixtures" / "shop"
YEAR = 2026
ROWS = {1: 320, 2: 280, 3: 360}
# Code, name, price, and popularity in each month.
PRODUCTS = [
    ("K101", "Steel kettle", "34.90", (5, 5, 5)),
    ("K102", "Teapot", "21.50", (6, 6, 6)),
    ("K103", "Enamel mug", "7.25", (16, 15, 16)),
    ("K104", "Coffee grinder", "42.00", (3, 4, 3)),
    ("H201", "Wool blanket", "59.00", (10, 7, 2)),
    ("H202", "Hot water bottle", "12.40", (14, 9, 3)),
    ("H203", "Beeswax candle", "4.80", (13, 16, 9)),
    ("H204", "Desk lamp", "27.95", (4, 4, 4)),
    ("G301", "Seed tray", "3.60", (1, 6, 19)),
    ("G302", "Watering can", "18.75", (1, 2, 12)),
    ("G303", "Pruning shears", "23.20", (0, 0, 8)),
    ("G304", "Snow shovel", "25.00", (6, 3, 0)),
]


def month_csv(month):
    chance = random.Random(month)
    last_day = calendar.monthrange(YEAR, month)[1]
    weights = [popularity[month - 1] for *_, popularity in PRODUCTS]
    lines = ["date,code,name,quantity,price"]
    for day in sorted(chance.choices(range(1, last_day + 1), k=ROWS[month])):
        ((code, name, price, _),) = chance.choices(PRODUCTS, weights)
        # A refund has a negative quantity.
        (quantity,) = chance.choices([1, 2, 3, 6, -1], [60, 22, 9, 4, 5])
        lines.append(f"{YEAR}-{month:02}-{day:02},{code},{name},{quantity},{price}")
    return "\n".join(lines) + "\n"


def files():
    return {f"{YEAR}-{month:02}.csv": month_csv(month).encode() for month in ROWS}


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, content in files().items():
        (FOLDER / name).write_bytes(content)
