"""The SQL that reads parts in place, and checks what it reads."""
