"""A recogniser as named arrays, and back.

The names here are those in model files. They must stay as they are, whatever the attributes come
to be called. Format version 2 added the parts of today's ``best``, and changed none.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenlips.recognition.hmm.word_models import WordModels
from eigenlips.recognition.lipreader.back_end import BackEnd
from eigenlips.recognition.lipreader.classifier import WordClassifier
from eigenlips.recognition.lipreader.features import StepFeatures
from eigenlips.recognition.lipreader.filters import FilterCoder
from eigenlips.recognition.lipreader.first_best.hog import HogCoder, RunningMean
from eigenlips.recognition.lipreader.first_best.rescoring import Rescorer
from eigenlips.recognition.lipreader.recogniser import Recogniser
from eigenlips.recognition.lipreader.takes import Take
from eigenlips.recognition.lipreader.talkers import Talkers
from eigenlips.recognition.lipreader.word_hmms import WordHMMs

Arrays = Mapping[str, NDArray[Any]]


def _under(prefix: str, *attributes: str) -> dict[str, str]:
    return {attribute: f"{prefix}.{attribute}" for attribute in attributes}


# For each kind of part, the stored name of each attribute.
_NAMES: dict[type, dict[str, str]] = {
    FilterCoder: _under("filters", "size", "filters", "mean", "components"),
    Talkers: _under("talkers", "means", "whitening"),
    WordClassifier: _under("classifier", "words", "context", "projection", "examples", "weights"),
    WordModels: _under(
        "models", "words", "n_states", "weights", "means", "variances", "stay", "end_state"
    ),
    StepFeatures: _under("features", "context", "projection")
    | {"with_timing": "features.timed", "with_speed": "features.paced"},
    HogCoder: _under("coder", "grid", "mean", "components"),
    Rescorer: _under("rescorer", "projection", "margins")
    | _under("rescorer.network", "widths", "parameters")
    | {"weight": "trust"},
}
_THROAT = "throat."  # before the names of a second recogniser's parts


def to_arrays(mouth: Recogniser, throat: Recogniser | None = None) -> dict[str, NDArray[Any]]:
    """Return all that a model's recognisers know, under names such as ``connected.models.stay``."""
    return _write_recogniser(mouth) | _prefixed(
        _THROAT, _write_recogniser(throat) if throat else {}
    )


def from_arrays(arrays: Arrays) -> tuple[Recogniser, Recogniser | None]:
    """Undo `to_arrays`. Raise `ValueError` unless the parts fit together."""
    throat = _within(_THROAT, arrays)
    return _read_recogniser(arrays), _read_recogniser(throat) if throat else None


def _write_recogniser(recogniser: Recogniser) -> dict[str, NDArray[Any]]:
    values = {"words": recogniser.words} | _values(recogniser.coder)
    if not isinstance(recogniser.coder, FilterCoder | HogCoder):
        values |= _prefixed("lucey.", recogniser.coder.to_arrays())
    for prefix, end in (("connected.", recogniser.connected), ("isolated.", recogniser.isolated)):
        for part in (end.namer, end.finder, end.normaliser) if end else ():
            values |= _prefixed(prefix, _values(part))
    return {name: np.asarray(value) for name, value in values.items()}


def _read_recogniser(arrays: Arrays) -> Recogniser:
    try:
        coder = _read(FilterCoder, arrays) or _read(HogCoder, arrays)
        if not coder:
            from eigenlips.recognition.lucey.features import LuceyFeatures  # slow to load

            coder = LuceyFeatures.from_arrays(_within("lucey.", arrays))
        isolated = _within("isolated.", arrays)
        recogniser = Recogniser(
            tuple(arrays["words"].tolist()),
            coder,
            connected=_read_back_end(_within("connected.", arrays), finds=True),
            isolated=_read_back_end(isolated, finds=False) if isolated else None,
        )
        _try_out(recogniser)
    except (KeyError, TypeError, IndexError, AttributeError, AssertionError) as error:
        raise ValueError("a part is missing") from error
    return recogniser


def _prefixed(prefix: str, values: Mapping[str, Any]) -> dict[str, Any]:
    return {prefix + name: value for name, value in values.items()}


def _within(prefix: str, arrays: Arrays) -> Arrays:
    return {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}


def _values(part: object) -> dict[str, Any]:
    """Return the attributes of a part, and of the parts in it, under their stored names."""
    if isinstance(part, WordHMMs):
        return _values(part.features) | _values(part.models)
    names = _NAMES.get(type(part), {})
    values = {name: getattr(part, attribute) for attribute, name in names.items()}
    return values | _values(part.hmms) if isinstance(part, Rescorer) else values


def _read(kind: type, arrays: Arrays, **others: Any) -> Any:
    """Return the part of some `kind`, or None if there is none."""
    names = _NAMES[kind]
    if next(iter(names.values())) not in arrays:
        return None
    values: dict[str, Any] = {}
    for attribute, name in names.items():
        array = arrays[name]
        if attribute == "words":
            values[attribute] = tuple(array.tolist())
        elif not np.isfinite(array).all():
            raise ValueError(f"{name} is not finite")
        else:
            values[attribute] = array if array.ndim else array.item()
    return kind(**values, **others)


def _read_back_end(arrays: Arrays, *, finds: bool) -> BackEnd:
    hmms: Any = None
    if models := _read(WordModels, arrays):
        _check_sizes(models)
        hmms = WordHMMs(_read(StepFeatures, arrays), models)
    rescorer = _read(Rescorer, arrays, hmms=hmms)
    return BackEnd(
        namer=_read(WordClassifier, arrays) or rescorer or hmms,
        finder=hmms if finds else None,
        normaliser=RunningMean() if rescorer and finds else _read(Talkers, arrays),
    )


def _check_sizes(models: WordModels) -> None:
    """Check the sizes that compiled code relies on."""
    n_states = int(models.n_states.sum())
    _, n_mixtures, n_features = models.means.shape
    if not (
        models.n_states.shape == (len(models.words),)
        and models.n_states.dtype == np.int64
        and models.n_states.min() >= 1
        and models.means.shape == models.variances.shape == (n_states, n_mixtures, n_features)
        and models.weights.shape == (n_states, n_mixtures)
        and models.stay.shape == (n_states,)
    ):
        raise ValueError("the word models do not fit together")


def _try_out(recogniser: Recogniser) -> None:
    """Have NumPy check the other sizes, on a blank take."""
    for back_end in (recogniser.connected, recogniser.isolated):
        if back_end and not set(recogniser.words) <= set(back_end.namer.words):
            raise ValueError("a word has no model")
    blank = Take(np.zeros((2, 12, 16), np.uint8), 25.0)
    recogniser.read([blank], [recogniser.words])
    if recogniser.isolated:
        recogniser.name([blank.cut(blank.whole)])
