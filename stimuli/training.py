"""From utterances to fitted and measured coders, without holding their frames in memory."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from eigenlips.coding.assessment import paper
from eigenlips.coding.assessment.page import write_results
from eigenlips.coding.assessment.tables import assess
from eigenlips.coding.fitting import fit_eigenlips
from eigenlips.coding.images import PAPER_RANGE, Reduction, fit_grey_range
from eigenlips.corpus.clips import Utterance
from eigenlips.seeds import stream
from eigenlips.stimuli.design.pool import whole_span
from eigenlips.stimuli.rendering import Coding

Size = tuple[int, int]

_FULL_RANGE = (0, 255)
_UTTERANCES_FOR_CONTRAST = 200
_CLIPS_ON_PAGE, _FRAMES_ON_PAGE = 5, 250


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

    The paper's resolutions are fitted too. The reduced images wait in temporary files in `scratch`.
    """
    rng = stream(seed, "training order")
    train, test = ([part[n] for n in rng.permutation(len(part))] for part in (train, test))
    grey_range = _grey_range(train, resolutions[0], contrast)
    height, width = train[0].clip.frames.shape[1:]
    papers = [size for size in paper.RESOLUTIONS if size[0] <= width and size[1] <= height]
    reductions = [Reduction(size, grey_range) for size in dict.fromkeys([*resolutions, *papers])]
    own = reductions[0]
    with _reduced(train, reductions, scratch) as images, _reduced(test, [own], scratch) as [unseen]:
        fitted = [fit_eigenlips([part], channels, at_most=True) for part in images]
        found = assess(fitted[0], images[0], unseen, fitted[1:])
    clips = {}
    for utterance in test[:_CLIPS_ON_PAGE] or train[:_CLIPS_ON_PAGE]:
        name = f"{' '.join(word.text for word in utterance.words)} ({utterance.name})"
        if len(frames := sound_frames(utterance)[:_FRAMES_ON_PAGE]):
            clips[name] = own(frames), utterance.clip.fps
    write_results(results, fitted[0], found, clips, synthetic=train[0].clip.synthetic)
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
        maps = [np.memmap(f, np.uint8, "r") if f.tell() else np.empty(0, np.uint8) for f in files]
        yield [
            np.asarray(pixels).reshape(-1, *reduction.size[::-1])
            for pixels, reduction in zip(maps, reductions, strict=True)
        ]
