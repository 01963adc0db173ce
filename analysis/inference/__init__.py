"""Tests and intervals that allow for subjects and items."""
