"""The designs that a study can start from. Each sets some keys of some tables of ``study.toml``."""

from typing import Any

from eigenlips.response_sets import DIGITS

_GRID_KEYWORDS = {
    "colour": ["blue", "green", "red", "white"],
    "letter": list("abcdefghijklmnopqrstuvxyz"),  # GRID has no w
    "digit": DIGITS,
}
_CURVE_SNRS = list(range(-20, 5, 4))
_TRACK_SNRS = list(range(-24, 3, 2))

DESIGNS: dict[str, dict[str, Any]] = {
    "brooke-1": {
        "stimuli": {
            "conditions": ["original", "pca15-train", "pca15-test"],
            "items_per_condition": 50,
        },
    },
    "brooke-2": {},
    "grid": {
        "vocabulary": {"slots": _GRID_KEYWORDS},
        "stimuli": {
            "conditions": ["original", "pca5-test", "pca15-test", "pca25-test"],
            "items": "utterances",
            "practice_in": "conditions",
        },
    },
    "grid-noise": {
        "vocabulary": {"slots": _GRID_KEYWORDS},
        "stimuli": {
            "conditions": [],
            "cross": [
                {"picture": ["none", "original"], "snr": _CURVE_SNRS},
                {"picture": "pca", "channels": [2, 5, 15], "snr": _CURVE_SNRS},
                {"picture": ["original", "pca"], "channels": [2, 5, 15]},
            ],
            "items": "utterances",
            "items_per_condition": 8,
            "practice_in": "conditions",
        },
        "machine": {"presets": ["best"]},
    },
    "digits-in-noise": {
        "stimuli": {
            "conditions": [],
            "cross": [
                {"picture": ["none", "original"], "snr": _TRACK_SNRS},
                {"picture": "pca", "channels": [5, 15], "snr": _TRACK_SNRS},
            ],
            "items_per_condition": 24,
            "practice_items": 6,
            "practice_in": "conditions",
        },
        "sitting": {"rest_every": 48, "adaptive": {"factor": "snr", "start": -4}},
        "machine": {"presets": ["best"]},
    },
}
"""The first two are Brooke & Scott's experiments (their section 3.4)."""
