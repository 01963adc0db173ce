"""Which steps are out of date, and running those."""
