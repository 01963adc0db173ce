"""How many subjects and items a study needs."""
