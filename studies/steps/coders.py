"""The `code` step: split the utterances, fit the coders on the training ones, and measure them."""

from __future__ import annotations

import shutil
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from eigenlips import parallel
from eigenlips.coding.basis import Eigenlips
from eigenlips.coding.images import Reduction
from eigenlips.corpus.clips import Utterance, find_utterances
from eigenlips.errors import InputError
from eigenlips.files import inside, load_json, save_json, sha256
from eigenlips.stimuli.design.layout import eased_share
from eigenlips.stimuli.design.pool import Pool
from eigenlips.stimuli.rendering import Coding
from eigenlips.study.folder import Study
from eigenlips.study.pipeline.coder_inputs import coder_inputs
from eigenlips.study.steps.importing import check_one_kind, load_clips

if TYPE_CHECKING:
    import pandas as pd

_KIND, _VERSION = "coder-index", 1


@dataclass(frozen=True)
class Coders:
    """A study's fitted coders, and the split that they were fitted on."""

    codings: dict[tuple[str | None, tuple[int, int]], Coding]
    """By talker (None if the talkers are pooled) and resolution."""
    train: frozenset[str]
    """The names of the utterances that the coders saw."""
    test: frozenset[str]


def gather_pool(study: Study) -> Pool:
    """Return the study's utterances, and what items can be made of them."""
    clips = load_clips(study)
    check_one_kind(clips, study.recordings)
    settings = study.settings
    return Pool.gather(find_utterances(clips), settings.vocabulary.words, settings.stimuli)


def code_study(study: Study) -> str:
    """Fit the study's coders, and write their measurements to ``results/coder``."""
    from eigenlips.coding.assessment.page import remove_results  # Matplotlib loads slowly

    inputs, pool = coder_inputs(study.settings), gather_pool(study)
    said = sorted({word.text for utterance in pool.utterances for word in utterance.words})
    if not set(said) & set(pool.words):
        raise InputError(
            f"No word of [vocabulary] in {study.file} is in the labels, which say: "
            f"{', '.join(said[:60])}. List the words to be identified, or give aliases."
        )
    share = inputs["test_share"]
    if inputs["words_needed"]:
        share = eased_share(share, inputs["words_needed"], pool.balanced_words)
    test = pool.choose_test(share, seed=inputs["seed"])
    if not test:
        raise InputError(
            f"A coder needs two or more labelled utterances of a talker, and {study.recordings} "
            "has no such talker. Add recordings."
        )
    height, width = pool.utterances[0].clip.frames.shape[1:]
    for size in inputs["resolutions"]:
        if size[0] > width or size[1] > height:
            raise InputError(
                f"{study.file}: the resolution {size[0]}x{size[1]} is finer than the mouth clips, "
                f"which are {width}x{height}. Lower it, or raise size under [mouth]."
            )
    groups: dict[str | None, list[Utterance]] = defaultdict(list)
    separate = inputs["talkers"] == "separate" and len({u.clip.talker for u in pool.utterances}) > 1
    for utterance in pool.utterances:
        groups[utterance.clip.talker if separate else None].append(utterance)

    study.coder_index.unlink(missing_ok=True)
    if study.coders.exists():
        shutil.rmtree(study.coders)
    remove_results(study.coder_results)
    fitted = parallel.each(partial(_code, study, test), groups.items(), title="Fitting coders")
    train = [u.name for u in pool.utterances if u.name not in test]
    entries = [entry for group in fitted for entry in group]
    index = {"coders": entries, "train": train, "test": sorted(test)}
    save_json(study.coder_index, _KIND, _VERSION, index)

    curve = variance_curve(study).head(15)
    return (
        f"Fitted on {len(train)} utterances, with {len(test)} kept for testing. "
        f"{len(curve)} channels hold {curve['variance'].iloc[-1]:.0%} of the variance.\n"
        f"The measurements are in {study.coder_results.relative_to(study.root)}."
    )


def _code(
    study: Study, test: set[str], group: tuple[str | None, Sequence[Utterance]]
) -> list[dict[str, Any]]:
    """Fit, store and measure one talker's coders, or the pooled ones."""
    from eigenlips.stimuli.training import train_coders  # SciPy and Matplotlib load slowly

    talker, utterances = group
    inputs = coder_inputs(study.settings)
    folder = "" if talker is None else f"talker-{talker}/"
    study.coders.mkdir(parents=True, exist_ok=True)
    codings = train_coders(
        [u for u in utterances if u.name not in test],
        [u for u in utterances if u.name in test],
        resolutions=inputs["resolutions"],
        channels=inputs["channels"],
        contrast=inputs["contrast"],
        seed=inputs["seed"],
        scratch=study.coders,
        results=inside(study.coder_results, folder, named_in=study.clip_index),
    )
    entries = []
    for coding in codings:
        name = "{}{}x{}.npz".format(folder, *coding.reduction.size)
        path = inside(study.coders, name, named_in=study.clip_index)
        coding.eigenlips.save(path)
        entries.append(
            {
                "talker": talker,
                "grey_range": coding.reduction.grey_range,
                "file": name,
                "sha256": sha256(path),
            }
        )
    return entries


def load_coders(study: Study) -> Coders:
    """Read what `code_study` stored, and check that no coder has changed since."""
    fix = f"Run `eigenlips code {study.root}`."
    if not study.coder_index.is_file():
        raise InputError(f"{study.root} has no coders yet. {fix}")
    index = load_json(study.coder_index, _KIND, _VERSION)
    codings = {}
    try:
        for entry in index["coders"]:
            path = inside(study.coders, entry["file"], named_in=study.coder_index)
            if not path.is_file() or sha256(path) != entry["sha256"]:
                raise InputError(f"The coder {path} is missing or has changed. {fix}")
            eigenlips = Eigenlips.load(path)
            (height, width), (low, high) = eigenlips.mean.shape, map(int, entry["grey_range"])
            reduction = Reduction((width, height), (low, high))
            name = path.relative_to(study.root).as_posix()
            coding = Coding(reduction, eigenlips, name, entry["sha256"])
            codings[entry["talker"], reduction.size] = coding
        return Coders(codings, frozenset(index["train"]), frozenset(index["test"]))
    except InputError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{study.coder_index} is damaged. {fix}") from error


def variance_curve(study: Study) -> pd.DataFrame:
    """Return the proportion of `variance` that each count of `channels` holds.

    It is of the training images at the study's resolution, and is the mean over separate talkers.
    """
    import pandas as pd

    codings = load_coders(study).codings
    own = next(iter(codings))[1]
    curves = [coding.eigenlips.explained for (_, size), coding in codings.items() if size == own]
    variance = pd.DataFrame(curves).dropna(axis="columns").mean()
    return pd.DataFrame({"channels": variance.index + 1, "variance": variance})
