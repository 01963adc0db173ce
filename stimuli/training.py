"""From utterances to fitted and measured coders, without holding their frames in memory."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from eigenlips.coding.fitting import fit_eigenlips
from eigenlips.coding.images import PAPER_RANGE, Reduction, fit_grey_range
from eigenlips.corpus.clips import Utterance
from eigenlips.errors import InputError
from eigenlips.seeds import stream
from eigenlips.stimuli.pool import whole_span
from eigenlips.stimuli.rendering import Coding

Size = tuple[int, int]

_FULL_RANGE = (0, 255)
_UTTERANCES_FOR_CONTRAST = 200


def train_coders(
    train: Sequence[Utterance],
    test: Sequence[Utterance],
    *,
    resolutions: Sequence[Size],
    channels: int,
    contrast: str,
    seed: int,
    scratch: Path,
    results: Path,
) -> list[Coding]:
    """Fit a coder to `train` at each resolution, and write measurements of the first to `results`.

    The reduced images wait in temporary files in `scratch`.
    """
    train = [train[n] for n in stream(seed, "training order").permutation(len(train))]
    grey_range = _grey_range(train, resolutions[0], contrast)
    reductions = [Reduction(size, grey_range) for size in resolutions]
    with _reduced(train, reductions, scratch) as images:
        fitted = [fit_eigenlips([part], channels, at_most=True) for part in images]
    return [Coding(*pair) for pair in zip(reductions, fitted, strict=True)]


def sound_frames(utterance: Utterance) -> NDArray[np.uint8]:
    """Return the frames of an utterance, without any that are damaged."""
    span = whole_span(utterance)
    return utterance.clip.frames[span][utterance.clip.usable[span]]


def _grey_range(train: Sequence[Utterance], size: Size, contrast: str) -> tuple[int, int]:
    if contrast != "auto":
        return PAPER_RANGE if contrast == "paper" else _FULL_RANGE
    unstretched = Reduction(size, _FULL_RANGE)
    return fit_grey_range(unstretched(sound_frames(u)) for u in train[:_UTTERANCES_FOR_CONTRAST])


@contextmanager
def _reduced(
    utterances: Sequence[Utterance], reductions: Sequence[Reduction], scratch: Path
) -> Iterator[list[NDArray[np.uint8]]]:
    """Yield the utterances' images under each reduction, mapped from disk."""
    with ExitStack() as stack:
        files = [stack.enter_context(tempfile.TemporaryFile(dir=scratch)) for _ in reductions]
        for frames in map(sound_frames, utterances):
            for file, reduction in zip(files, reductions, strict=True):
                file.write(reduction(frames).tobytes())
        if not files[0].tell():
            raise InputError("Every frame of the utterances is damaged. Check the recordings.")
        yield [
            np.memmap(file, np.uint8, "r").reshape(-1, *reduction.size[::-1])
            for file, reduction in zip(files, reductions, strict=True)
        ]
