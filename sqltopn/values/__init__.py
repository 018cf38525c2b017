"""What cells can hold: one definition each of text, number and date."""
