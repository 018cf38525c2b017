"""--cache: keep what the map tasks made of each file, and map only new or changed files."""
