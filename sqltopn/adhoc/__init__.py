"""Files as views, for SQL that users write and for exports."""
