"""Draw rankings as pictures: charts.py says what to draw, and drawing.py draws it."""
