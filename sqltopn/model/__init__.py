"""Plain types: what users ask for, and what they get back."""
