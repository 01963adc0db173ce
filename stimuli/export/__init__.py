"""Stimuli for other programs."""
