"""How well a coder does, beside Brooke & Scott's values."""
