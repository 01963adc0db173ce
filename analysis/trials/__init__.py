"""Trial tables: reading them, scoring them, and which trials count."""
