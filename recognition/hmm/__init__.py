"""Whole-word hidden Markov models: training, scoring and decoding."""
