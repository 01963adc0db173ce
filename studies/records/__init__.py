"""Subjects, their sittings and their responses."""
