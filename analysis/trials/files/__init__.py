"""Files, read as one table with the columns and rows that the options ask for."""
