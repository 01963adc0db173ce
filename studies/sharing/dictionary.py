"""The dictionary of a shared folder's columns. A column that is not described is not shared."""

import math

import pandas as pd

from eigenlips.conditions import FACTORS
from eigenlips.study.records import events
from eigenlips.study.sharing.layout import CLIP

_AS_IN_EVENTS = (
    *("trial", "condition", "track", "level", "item", "target", "response"),
    *("confidence", "response_time"),
)
_FACTORS = {
    "picture": "What was shown: the original, a coded mouth (pca), a drawing, or none",
    "channels": "How many principal components a coded mouth was rebuilt from",
    "omit": "The channels that were held at their mean",
    "gain": "How far the movement about the resting mouth was scaled",
    "split": "Whether the coder was fitted on the item (train) or had not seen it (test)",
    "blur": "The low-pass cut-off, in cycles a mouth's width",
    "resolution": "The picture's width and height in pixels, if not the study's own",
    "fps": "Frames a second, if not the study's own",
    "region": "Whether the mouth or the face was shown",
    "colour": "Whether the picture was in colour",
    "snr": "The signal-to-noise ratio. It is inf in quiet, and n/a where there was no sound",
    "noise": "The kind of noise",
    "offset": "How far the sound lagged the picture",
}
DESCRIPTIONS = {
    "subject": "The person, simulated observer or machine",
    "observer": "human, simulated or machine",
    "session": "The person's visit, from 1",
    **{name: events.COLUMNS[name] for name in _AS_IN_EVENTS},
    **{name: _FACTORS[name] for name in FACTORS},
    CLIP: "The stimulus file, which is in the stimuli folder if the clips are shared",
    "talker": "Who spoke, if there were several",
    "synthetic": "Whether the talker was drawn by eigenlips, and not filmed",
    "n_choices": "How many words there were to choose from at each position; inf if any",
    "slots": "The names of the answer's positions",
    "track_factor": "The factor that the adaptive track moved",
    "track_levels": "The track's levels, hardest first",
    "track_target": "The score that the track sought",
    "track_score": "Whether that is a share of words, or of whole answers",
    "timing_fault": "Whether a frame was late, or the sound was out of step or dropped out",
    "repeated": "Whether the trial had been interrupted, and was shown again",
    "edited": "Whether the trial's line was changed after the sitting",
    "finished": "Whether the subject did every trial of the visit",
    "excluded": "Whether the experimenter left the subject out of the analysis",
    "online": "Whether the sitting was in the subject's own browser",
    "added_trial": "Whether the trial came from a further table, and not from the study",
    "eigenlips_options": "How eigenlips scores the trial",
}
_UNITS = {"response_time": "s", "snr": "dB", "offset": "ms"}
_FORMATS = {"i": "integer", "f": "number"}  # BIDS's names for NumPy's kinds


def describe_columns(trials: pd.DataFrame, descriptions: dict[str, str]) -> dict[str, object]:
    """Return the BIDS sidecar of a table, with each column's meaning, type and unit."""
    sidecar: dict[str, object] = {}
    for name in trials.columns:
        entry = {"Description": descriptions[name], "Format": _format(trials[name])}
        if name in _UNITS:
            entry["Units"] = _UNITS[name]
        sidecar[name] = entry
    return sidecar


def _format(cells: pd.Series) -> str:
    if cells.isin([math.inf]).any():  # BIDS has no number for quiet, or for an open set
        return "string"
    return _FORMATS.get(cells.dtype.kind, "string")
