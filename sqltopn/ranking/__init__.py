"""A question becomes SQL, and then a result."""
