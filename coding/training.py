"""From utterances to fitted and measured coders, without holding their frames in memory."""

import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from eigenlips import parallel
from eigenlips.arguments import check_count, check_each
from eigenlips.coding.assessment import paper
from eigenlips.coding.codings import Coding
from eigenlips.coding.focus import fit_with_focus
from eigenlips.coding.images import (
    FULL_RANGE,
    PAPER_RANGE,
    Reduction,
    Size,
    fit_grey_range,
    size_name,
)
from eigenlips.coding.views import Footage, View
from eigenlips.corpus.clips import Utterance
from eigenlips.errors import InputError
from eigenlips.numerics.seeds import stream

_UTTERANCES_FOR_CONTRAST = 200


@dataclass(frozen=True)
class CoderData:
    """The utterances that one talker's coders, or the pooled ones, are fitted and measured on.

    Attributes
    ----------
    talker : str or None
        Whose stimuli the coders will make. None for every talker's.
    train, test : list of Utterance
    """

    talker: str | None
    train: list[Utterance]
    test: list[Utterance]


def share_utterances(
    utterances: Sequence[Utterance], test: Collection[str], talkers: str
) -> list[CoderData]:
    """Give each coder its training and test utterances.

    Parameters
    ----------
    utterances : sequence of Utterance
    test : collection of str
        The names of the utterances that no coder may see.
    talkers : {"pooled", "separate", "unseen"}
        One coder for all talkers, one for each, or one for each that is fitted on the others.

    Returns
    -------
    list of CoderData
    """
    training = [utterance for utterance in utterances if utterance.name not in test]
    testing = [utterance for utterance in utterances if utterance.name in test]
    names = list(dict.fromkeys(utterance.clip.talker for utterance in utterances))
    if talkers == "unseen" and len(names) == 1:
        raise InputError(
            'talkers = "unseen" under [coder] needs two or more talkers, and there is one. Put '
            'each talker\'s recordings in a subfolder, or set talkers = "pooled".'
        )
    if talkers == "pooled" or len(names) == 1:
        return [CoderData(None, training, testing)]
    shares = []
    for name in names:
        if talkers == "unseen":
            fitted_on = [utterance for utterance in training if utterance.clip.talker != name]
        else:
            fitted_on = [utterance for utterance in training if utterance.clip.talker == name]
        measured_on = [utterance for utterance in testing if utterance.clip.talker == name]
        shares.append(CoderData(name, fitted_on, measured_on))
    return shares


def check_resolutions(resolutions: Sequence[Size], utterance: Utterance) -> None:
    """Refuse a resolution that is finer than the mouth clip of `utterance`."""
    for size in resolutions:
        if not _fits(size, utterance):
            clip_size = utterance.clip.frames.shape[1:][::-1]
            raise InputError(
                f"the resolution {size_name(size)} is finer than the mouth clips, which are "
                f"{size_name(clip_size)}. Lower it, or raise size under [mouth]."
            )


def fit_codings(
    train: Sequence[Utterance],
    *,
    resolutions: Sequence[Size],
    channels: int,
    contrast: str = "auto",
    focus: str = "oval",
    seed: int = 1,
    scratch: Path | None = None,
) -> list[Coding]:
    """Fit a grey range, and a coder at each resolution, to the undamaged frames of utterances.

    A study's training utterances and settings give that study's own coders.

    Parameters
    ----------
    train : sequence of Utterance
    resolutions : sequence of tuple of int
        Widths and heights. The grey range is fitted at the first, and serves them all.
    channels : int
        How many to fit. Images of lower rank give fewer.
    contrast : {"auto", "paper", "none"}
        As under ``[coder]`` in ``study.toml``.
    focus : {"oval", "whole"}
        Likewise. With ``"oval"``, no channel is spent on the picture's corners.
    seed : int
        Decides which utterances the grey range is fitted to, where there are over 200.
    scratch : Path, optional
        The folder for temporary files of the reduced images. By default, the system's.

    Returns
    -------
    list of Coding
        One for each resolution.

    Examples
    --------
    >>> clips = eigenlips.study.load_clips(eigenlips.study.Study("demo"))
    >>> utterances = eigenlips.corpus.find_utterances(clips)
    >>> fit_codings(utterances[:10], resolutions=[(16, 12)], channels=5)
    [<Coding: 5 channels at 16x12, ...>]
    """
    if np.shape(resolutions)[1:] != (2,):
        raise InputError(f"resolutions must be a list such as [(32, 24)], but is {resolutions!r}.")
    check_count("channels", channels)
    check_each("train", train, Utterance, "find_utterances")
    if not train:
        raise InputError("A coder needs utterances to be fitted to, but got none.")
    check_resolutions(resolutions, train[0])
    train, _ = _shuffle(train, [], seed)
    with _fitted(train, resolutions, channels, contrast, focus, scratch) as (codings, _):
        return codings


def fit_recut_coding(
    train: Sequence[Utterance],
    view: View,
    footage: Footage,
    *,
    grey_range: tuple[int, int],
    channels: int,
    focus: str = "oval",
    scratch: Path | None = None,
) -> Coding:
    """Fit a coder to a view in colour, or of the whole face.

    A colour coder takes the red, green and blue of every pixel as one vector, so that each
    channel is still one number a frame.

    Parameters
    ----------
    train : sequence of Utterance
    view : View
    footage : Footage
        Gives the view's images.
    grey_range : tuple of int
        That of the grey mouth's coder.
    channels, focus, scratch
        As for `fit_codings`.

    Returns
    -------
    Coding
    """
    clips = dict.fromkeys(utterance.clip for utterance in train)
    cut = partial(footage.images, span=slice(0), view=view, grey_range=grey_range)
    parallel.each(cut, clips, title=f"Cutting {view.name}", threads=True)  # into the store
    with tempfile.TemporaryFile(dir=scratch) as file:
        for utterance in train:
            clip, span = utterance.clip, utterance.span
            file.write(footage.images(clip, span, view, grey_range)[clip.usable[span]].tobytes())
        eigenlips = fit_with_focus(_map_images(file, view.shape), channels, focus)
    return Coding(Reduction(view.size, grey_range), eigenlips)


def fit_and_assess(
    data: CoderData,
    *,
    resolutions: Sequence[Size],
    channels: int,
    contrast: str,
    focus: str,
    seed: int,
    scratch: Path,
    results: Path,
) -> list[Coding]:
    """Do as `fit_codings` does, and write the first coder's measurements to the folder `results`.

    The paper's resolutions are fitted too, and follow those that were asked for.
    """
    # pandas and Matplotlib load slowly, and fitting alone needs neither.
    from eigenlips.coding.assessment.page import write_assessment
    from eigenlips.coding.assessment.tables import assess

    train, test = _shuffle(data.train, data.test, seed)
    papers = [size for size in paper.RESOLUTIONS if _fits(size, train[0])]
    sizes = list(dict.fromkeys([*resolutions, *papers]))
    with _fitted(train, sizes, channels, contrast, focus, scratch) as (codings, train_images):
        own, *others = codings
        with _reduced(test, [own.reduction], scratch) as [test_images]:
            assessment = assess(
                own.eigenlips,
                train_images,
                test_images,
                [coding.eigenlips for coding in others],
                focus=focus,
                synthetic=train[0].clip.synthetic,
            )
    write_assessment(results, own, assessment, test or train, talker=data.talker, unseen=bool(test))
    return codings


def _fits(size: Size, utterance: Utterance) -> bool:
    height, width = utterance.clip.frames.shape[1:]
    return bool(size[0] <= width and size[1] <= height)


def _shuffle(
    train: Sequence[Utterance], test: Sequence[Utterance], seed: int
) -> tuple[list[Utterance], list[Utterance]]:
    """Put both sides in a random order, so that the first few of each are a fair sample."""
    rng = stream(seed, "training order")
    shuffled_train = [train[n] for n in rng.permutation(len(train))]
    shuffled_test = [test[n] for n in rng.permutation(len(test))]
    return shuffled_train, shuffled_test


@contextmanager
def _fitted(
    train: Sequence[Utterance],
    resolutions: Sequence[Size],
    channels: int,
    contrast: str,
    focus: str,
    scratch: Path | None,
) -> Iterator[tuple[list[Coding], NDArray[np.uint8]]]:
    """Yield a coding for each resolution, and the images that the first was fitted to."""
    grey_range = _grey_range(train, resolutions[0], contrast)
    reductions = [Reduction(size, grey_range) for size in resolutions]
    with _reduced(train, reductions, scratch) as image_sets:
        codings = [
            Coding(reduction, fit_with_focus(images, channels, focus))
            for reduction, images in zip(reductions, image_sets, strict=True)
        ]
        yield codings, image_sets[0]


def _grey_range(train: Sequence[Utterance], size: Size, contrast: str) -> tuple[int, int]:
    if contrast == "paper":
        return PAPER_RANGE
    if contrast == "none":
        return FULL_RANGE
    if contrast != "auto":
        raise InputError(f'contrast must be "auto", "paper" or "none", but is {contrast!r}.')
    unstretched = Reduction(size, FULL_RANGE)
    sample = train[:_UTTERANCES_FOR_CONTRAST]
    return fit_grey_range(unstretched(utterance.undamaged_frames) for utterance in sample)


@contextmanager
def _reduced(
    utterances: Sequence[Utterance], reductions: Sequence[Reduction], scratch: Path | None
) -> Iterator[list[NDArray[np.uint8]]]:
    """Yield the utterances' images under each reduction, mapped from temporary files."""
    with ExitStack() as stack:
        files = [stack.enter_context(tempfile.TemporaryFile(dir=scratch)) for _ in reductions]
        for utterance in utterances:
            frames = utterance.undamaged_frames
            for file, reduction in zip(files, reductions, strict=True):
                file.write(reduction(frames).tobytes())
        yield [
            _map_images(file, reduction.size[::-1])
            for file, reduction in zip(files, reductions, strict=True)
        ]


def _map_images(file: IO[bytes], shape: tuple[int, ...]) -> NDArray[np.uint8]:
    if file.tell() == 0:  # an empty file cannot be mapped
        return np.empty((0, *shape), np.uint8)
    return np.asarray(np.memmap(file, np.uint8, "r")).reshape(-1, *shape)
