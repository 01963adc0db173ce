"""Checking an import: its labels against the speech, the contact sheet, and the marks on it."""
