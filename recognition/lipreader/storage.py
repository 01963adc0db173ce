"""A recogniser as named arrays, and back.

The names here are those in model files of format version 1. They must stay as they are, whatever
the attributes come to be called.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenlips.recognition.hmm.word_models import WordModels
from eigenlips.recognition.lipreader.back_end import BackEnd
from eigenlips.recognition.lipreader.features import StepFeatures
from eigenlips.recognition.lipreader.hog import Cells
from eigenlips.recognition.lipreader.hog_coder import HogCoder
from eigenlips.recognition.lipreader.mlp import MLP
from eigenlips.recognition.lipreader.recogniser import Recogniser
from eigenlips.recognition.lipreader.rescoring import Rescorer
from eigenlips.recognition.lipreader.takes import Take

Arrays = Mapping[str, NDArray[Any]]

_LARGEST_GRID = 64  # cells across or down, and pixels along a cell


def to_arrays(recogniser: Recogniser) -> dict[str, NDArray[Any]]:
    """Return all that a recogniser has learned, under names such as ``isolated.models.stay``."""
    values: dict[str, Any] = {"words": recogniser.words}
    coder = recogniser.coder
    if isinstance(coder, HogCoder):
        values["coder.grid"] = coder.cells
        values["coder.mean"] = coder.mean
        values["coder.components"] = coder.components
    else:
        values |= _prefixed("lucey.", coder.to_arrays())
    values |= _prefixed("connected.", _back_end_values(recogniser.connected))
    if recogniser.isolated:
        values |= _prefixed("isolated.", _back_end_values(recogniser.isolated))
    return {name: np.asarray(value) for name, value in values.items()}


def from_arrays(arrays: Arrays) -> Recogniser:
    """Undo `to_arrays`. Raise `ValueError` unless the parts fit together."""
    try:
        coder: Any
        if lucey := _within("lucey.", arrays):
            from eigenlips.recognition.lucey.features import LuceyFeatures  # slow to load

            coder = LuceyFeatures.from_arrays(lucey)
        else:
            cells = Cells(*arrays["coder.grid"].tolist())
            coder = HogCoder(cells, arrays["coder.mean"], arrays["coder.components"])
        isolated = _within("isolated.", arrays)
        recogniser = Recogniser(
            tuple(arrays["words"].tolist()),
            coder,
            connected=_read_back_end(_within("connected.", arrays)),
            isolated=_read_back_end(isolated) if isolated else None,
        )
        _check(recogniser)
    except (KeyError, TypeError, IndexError, AttributeError) as error:
        raise ValueError("a part is missing") from error
    return recogniser


def _prefixed(prefix: str, values: Mapping[str, Any]) -> dict[str, Any]:
    return {prefix + name: value for name, value in values.items()}


def _within(prefix: str, arrays: Arrays) -> Arrays:
    return {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}


def _back_end_values(back_end: BackEnd) -> dict[str, Any]:
    features, models, rescorer = back_end.features, back_end.models, back_end.rescorer
    values = {
        "features.context": features.context,
        "features.projection": features.projection,
        "features.timed": features.with_timing,
        "features.paced": features.with_speed,
        "models.words": models.words,
        "models.n_states": models.n_states,
        "models.weights": models.weights,
        "models.means": models.means,
        "models.variances": models.variances,
        "models.stay": models.stay,
        "models.end_state": models.end_state,
    }
    if rescorer:
        values["rescorer.projection"] = rescorer.projection
        values["rescorer.margins"] = rescorer.margins
        values["rescorer.network.widths"] = rescorer.mlp.widths
        values["rescorer.network.parameters"] = rescorer.mlp.parameters
    values["trust"] = back_end.rescorer_weight
    return values


def _read_back_end(arrays: Arrays) -> BackEnd:
    features = StepFeatures(
        context=arrays["features.context"],
        projection=arrays["features.projection"],
        with_timing=bool(arrays["features.timed"]),
        with_speed=bool(arrays["features.paced"]),
    )
    models = WordModels(
        words=tuple(arrays["models.words"].tolist()),
        n_states=arrays["models.n_states"],
        weights=arrays["models.weights"],
        means=arrays["models.means"],
        variances=arrays["models.variances"],
        stay=arrays["models.stay"],
        end_state=bool(arrays["models.end_state"]),
    )
    rescorer = None
    if _within("rescorer.", arrays):
        mlp = MLP(arrays["rescorer.network.widths"], arrays["rescorer.network.parameters"])
        rescorer = Rescorer(arrays["rescorer.projection"], arrays["rescorer.margins"], mlp)
    return BackEnd(features, models, rescorer, float(arrays["trust"]))


def _check(recogniser: Recogniser) -> None:
    """Check the sizes that compiled code relies on. NumPy checks the rest, on a blank take."""
    for back_end in (recogniser.connected, recogniser.isolated):
        if back_end and not _fits_together(back_end, recogniser.words):
            raise ValueError("the word models do not fit together")
    coder = recogniser.coder
    if isinstance(coder, HogCoder) and not all(0 < n <= _LARGEST_GRID for n in coder.cells):
        raise ValueError("the grid of cells is impossible")
    blank = Take(np.zeros((2, 12, 16), np.uint8), 25.0)
    recogniser.read([blank], [recogniser.words])
    if recogniser.isolated:
        recogniser.name([blank.cut(blank.whole)])


def _fits_together(back_end: BackEnd, words: tuple[str, ...]) -> bool:
    models, rescorer = back_end.models, back_end.rescorer
    n_states = int(models.n_states.sum())
    _, n_mixtures, n_features = models.means.shape
    return bool(
        models.n_states.shape == (len(models.words),)
        and models.n_states.dtype == np.int64
        and models.n_states.min() >= 1
        and models.means.shape == models.variances.shape == (n_states, n_mixtures, n_features)
        and models.weights.shape == (n_states, n_mixtures)
        and models.stay.shape == (n_states,)
        and np.isfinite(back_end.features.context).all()
        and (rescorer is None or np.isfinite(rescorer.margins).all())
        and set(words) <= set(models.words)
    )
