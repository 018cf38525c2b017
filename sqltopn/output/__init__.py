"""Results become terminal tables and files."""
