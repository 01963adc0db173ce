"""Targets and responses, from the cells that hold them to words."""
