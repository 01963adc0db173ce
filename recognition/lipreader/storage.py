"""A recogniser as plain arrays, and back."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenlips.recognition.hmm.word_models import WordModels
from eigenlips.recognition.lipreader.descriptors import Descriptors
from eigenlips.recognition.lipreader.features import Features
from eigenlips.recognition.lipreader.network import Network
from eigenlips.recognition.lipreader.reader import Reader
from eigenlips.recognition.lipreader.recogniser import Recogniser
from eigenlips.recognition.lipreader.rescoring import Rescorer
from eigenlips.recognition.lipreader.takes import Take

Arrays = Mapping[str, NDArray[Any]]

_PARTS = {
    "coder": Descriptors,
    "connected": Reader,
    "isolated": Reader,
    "features": Features,
    "models": WordModels,
    "rescorer": Rescorer,
    "network": Network,
}
_LUCEY = "lucey."
_LARGEST_GRID = 64


def to_arrays(part: Any, prefix: str = "") -> dict[str, NDArray[Any]]:
    """Return all that a `Recogniser` has learned, under names such as ``isolated.models.stay``."""
    arrays: dict[str, NDArray[Any]] = {}
    for field in fields(part):
        value = getattr(part, field.name)
        if is_dataclass(value):
            arrays |= to_arrays(value, f"{prefix}{field.name}.")
        elif hasattr(value, "to_arrays"):
            arrays |= {_LUCEY + name: array for name, array in value.to_arrays().items()}
        elif value is not None:
            arrays[prefix + field.name] = np.asarray(value)
    return arrays


def from_arrays(arrays: Arrays) -> Recogniser:
    """Undo `to_arrays`. Raise `ValueError` unless the parts fit together."""
    try:
        recogniser: Recogniser = _build(Recogniser, arrays)
        _check(recogniser)
    except (KeyError, TypeError, IndexError, AttributeError) as error:
        raise ValueError("a part is missing") from error
    return recogniser


def _within(arrays: Arrays, prefix: str) -> Arrays:
    return {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}


def _build(kind: Any, arrays: Arrays) -> Any:
    values: dict[str, Any] = {}
    for name in (field.name for field in fields(kind)):
        if inner := _within(arrays, f"{name}."):
            values[name] = _build(_PARTS[name], inner)
        elif name in arrays:
            array = arrays[name]
            values[name] = tuple(array.tolist()) if name == "words" else array
            values[name] = values[name] if array.ndim else array.item()
    if inner := _within(arrays, _LUCEY):
        from eigenlips.recognition.lucey.features import LuceyFeatures

        values["coder"] = LuceyFeatures.from_arrays(inner)
    return kind(**values)


def _check(recogniser: Recogniser) -> None:
    """Check the sizes that compiled code trusts. NumPy checks the rest, on a blank take."""
    for reader in filter(None, (recogniser.connected, recogniser.isolated)):
        models = reader.models
        shape = (int(models.n_states.sum()), *models.means.shape[1:])
        if not (
            models.n_states.shape == (len(models.words),)
            and models.n_states.dtype == np.int64
            and models.n_states.min() >= 1
            and models.means.shape == models.variances.shape == shape
            and (models.weights.shape, models.stay.shape) == (shape[:2], shape[:1])
            and np.isfinite(reader.features.context).all()
            and (reader.rescorer is None or np.isfinite(reader.rescorer.margins).all())
            and set(recogniser.words) <= set(models.words)
        ):
            raise ValueError("the word models do not fit together")
    coder = recogniser.coder
    if isinstance(coder, Descriptors) and not all(0 < n <= _LARGEST_GRID for n in coder.grid):
        raise ValueError("the grid of cells is impossible")
    blank = Take(np.zeros((2, 12, 16), np.uint8), 25.0)
    recogniser.read([blank], [recogniser.words])
    if recogniser.isolated:
        recogniser.name([blank.cut(blank.whole)])
