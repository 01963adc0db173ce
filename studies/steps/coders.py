"""The `code` step: split the utterances, fit the coders on the training ones, and measure them."""

from __future__ import annotations

import shutil
from functools import partial
from typing import TYPE_CHECKING, Any

from eigenlips import parallel
from eigenlips.coding.basis import Eigenlips
from eigenlips.coding.codings import Coders, Coding
from eigenlips.coding.images import Reduction
from eigenlips.coding.views import Footage, View
from eigenlips.corpus.clips import find_utterances
from eigenlips.errors import InputError
from eigenlips.stimuli.design.pool import Pool
from eigenlips.stimuli.design.split import choose_test_utterances
from eigenlips.storage.files import StrPath, inside, load_json, save_json, sha256
from eigenlips.study.folder import Study, as_study
from eigenlips.study.pipeline.coder_inputs import coder_inputs
from eigenlips.study.steps.importing import check_one_kind, check_sources, load_clips

if TYPE_CHECKING:
    import pandas as pd

    from eigenlips.coding.training import CoderData

_KIND, _VERSION = "coder-index", 1
_CHANNELS_REPORTED = 15

VIEWS = "derivatives/views"
"""Where a study keeps the clips that were cut again: in colour, of the face, or of a version."""


def gather_pool(study: Study) -> Pool:
    """Return the study's utterances, and what items can be made of them."""
    clips = load_clips(study)
    check_one_kind(clips, study.recordings)
    vocabulary, stimuli = study.settings.vocabulary, study.settings.stimuli
    return Pool.gather(find_utterances(clips), vocabulary.words, stimuli, vocabulary.slots.values())


def code_study(study: Study) -> str:
    """Fit the study's coders, and write their measurements to ``results/coder``."""
    # SciPy and Matplotlib load slowly, and the steps that only read coders need neither.
    from eigenlips.coding.assessment.page import remove_assessment
    from eigenlips.coding.training import check_resolutions, share_utterances

    inputs = coder_inputs(study.settings)
    pool = gather_pool(study)
    try:
        test = choose_test_utterances(
            pool, inputs["test_share"], inputs["words_needed"], seed=inputs["seed"]
        )
        check_resolutions(inputs["resolutions"], pool.utterances[0])
        shares = share_utterances(pool.utterances, test, inputs["talkers"])
    except InputError as error:
        raise InputError(f"{study.file}: {error}") from None

    if inputs["recut"]:
        check_sources(study, [utterance.clip for utterance in pool.utterances])
    study.coder_index.unlink(missing_ok=True)
    if study.coders.exists():
        shutil.rmtree(study.coders)
    remove_assessment(study.coder_results)
    fitted = parallel.each(partial(_fit_and_save, study), shares, title="Fitting coders")
    train = [utterance.name for utterance in pool.utterances if utterance.name not in test]
    entries = [entry for talkers_entries in fitted for entry in talkers_entries]
    index = {"coders": entries, "train": train, "test": sorted(test)}
    save_json(study.coder_index, _KIND, _VERSION, index)

    curve = variance_curve(study).head(_CHANNELS_REPORTED)
    return (
        f"Fitted on {len(train)} utterances, with {len(test)} kept for testing. "
        f"{len(curve)} channels hold {curve['variance'].iloc[-1]:.0%} of the variance.\n"
        f"The measurements are in {study.coder_results.relative_to(study.root)}."
    )


def _fit_and_save(study: Study, data: CoderData) -> list[dict[str, Any]]:
    """Make one talker's coders, or the pooled ones, and return their entries in the index."""
    from eigenlips.coding.training import fit_and_assess, fit_recut_coding

    inputs = coder_inputs(study.settings)
    folder = "" if data.talker is None else f"talker-{data.talker}/"
    study.coders.mkdir(parents=True, exist_ok=True)
    codings = fit_and_assess(
        data,
        resolutions=inputs["resolutions"],
        channels=inputs["channels"],
        contrast=inputs["contrast"],
        focus=inputs["focus"],
        seed=inputs["seed"],
        scratch=study.coders,
        results=inside(study.coder_results, folder, named_in=study.clip_index),
    )
    by_view = {View(coding.reduction.size): coding for coding in codings}
    for size, region, colour in inputs["recut"]:
        view = View(size, region, colour)
        by_view[view] = fit_recut_coding(
            data.train,
            view,
            Footage(study.path(VIEWS)),
            grey_range=codings[0].reduction.grey_range,
            channels=inputs["channels"],
            focus=inputs["focus"],
            scratch=study.coders,
        )
    entries = []
    for view, coding in by_view.items():
        name = f"{folder}{view.name}.npz"
        path = inside(study.coders, name, named_in=study.clip_index)
        coding.eigenlips.save(path)
        entries.append(
            {
                "talker": data.talker,
                "grey_range": coding.reduction.grey_range,
                "file": name,
                "sha256": sha256(path),
            }
            | ({"region": view.region} if view.is_recut else {})
        )
    return entries


def load_coders(study: Study | StrPath) -> Coders:
    """Read a study's coders, and check that none has changed since it was fitted.

    Parameters
    ----------
    study : Study, str or path
        A study on which ``code`` has run, or its folder.

    Returns
    -------
    Coders
        Its ``codings`` by talker and resolution, and the names of its ``train`` and ``test``
        utterances. A notebook shows the eigenlips.

    Examples
    --------
    >>> load_coders("demo").codings[None, (32, 24)].eigenlips
    <Eigenlips: 50 channels of 32x24, ...>
    """
    study = as_study(study)
    fix = f"Run `eigenlips code {study.root}`."
    if not study.coder_index.is_file():
        raise InputError(f"{study.root} has no coders yet. {fix}")
    index = load_json(study.coder_index, _KIND, _VERSION)
    codings, recut = {}, {}
    try:
        for entry in index["coders"]:
            path = inside(study.coders, entry["file"], named_in=study.coder_index)
            if not path.is_file() or sha256(path) != entry["sha256"]:
                raise InputError(f"The coder {path} is missing or has changed. {fix}")
            eigenlips = Eigenlips.load(path)
            height, width, *colours = eigenlips.mean.shape
            low, high = entry["grey_range"]
            reduction = Reduction((width, height), (int(low), int(high)))
            name = path.relative_to(study.root).as_posix()
            coding = Coding(reduction, eigenlips, name, entry["sha256"])
            if "region" in entry:
                recut[entry["talker"], View(reduction.size, entry["region"], bool(colours))] = (
                    coding
                )
            else:
                codings[entry["talker"], reduction.size] = coding
        return Coders(codings, frozenset(index["train"]), frozenset(index["test"]), recut)
    except InputError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{study.coder_index} is damaged. {fix}") from error


def variance_curve(study: Study | StrPath) -> pd.DataFrame:
    """Return the share of the training images' variance that each count of channels holds.

    Parameters
    ----------
    study : Study, str or path
        A study on which ``code`` has run, or its folder.

    Returns
    -------
    DataFrame
        The columns are ``channels``, from 1, and ``variance``, from 0 to 1. It is of the study's
        own resolution. Where talkers have their own coders, it is their mean.

    Examples
    --------
    >>> variance_curve("demo").head(3)["channels"].tolist()
    [1, 2, 3]
    """
    return load_coders(study).variance_curve()
