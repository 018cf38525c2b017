"""Running text, whose rows are its words or n-grams."""
