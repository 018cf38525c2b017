"""Draw rankings as pictures: charts.py makes a document of cards, and drawing.py draws it."""
