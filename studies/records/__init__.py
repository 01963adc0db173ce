"""Subjects and their responses, as the study's folder keeps them."""
