"""The `code` step: split the utterances, fit the coders on the training ones, and measure them."""

from __future__ import annotations

import shutil
from functools import partial
from typing import TYPE_CHECKING

from eigenlips import parallel
from eigenlips.coding.views import Footage, View
from eigenlips.corpus.clips import find_utterances
from eigenlips.errors import InputError
from eigenlips.stimuli.design.pool import Pool
from eigenlips.stimuli.design.split import choose_test_utterances
from eigenlips.storage.files import inside
from eigenlips.study.coder_index import Entry, save_coder, save_index, talker_folder, variance_curve
from eigenlips.study.folder import Study
from eigenlips.study.pipeline.coder_inputs import coder_inputs
from eigenlips.study.steps.importing import check_one_kind, check_sources, load_clips

if TYPE_CHECKING:
    from eigenlips.coding.training import CoderData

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
    save_index(study, entries, train, test)

    curve = variance_curve(study).head(_CHANNELS_REPORTED)
    return (
        f"Fitted on {len(train)} utterances, with {len(test)} kept for testing. "
        f"{len(curve)} channels hold {curve['variance'].iloc[-1]:.0%} of the variance.\n"
        f"The measurements are in {study.coder_results.relative_to(study.root)}."
    )


def _fit_and_save(study: Study, data: CoderData) -> list[Entry]:
    """Make one talker's coders, or the pooled ones, and return their entries in the index."""
    from eigenlips.coding.training import fit_and_assess, fit_recut_coding

    inputs = coder_inputs(study.settings)
    study.coders.mkdir(parents=True, exist_ok=True)
    codings = fit_and_assess(
        data,
        resolutions=inputs["resolutions"],
        channels=inputs["channels"],
        contrast=inputs["contrast"],
        focus=inputs["focus"],
        seed=inputs["seed"],
        scratch=study.coders,
        results=inside(study.coder_results, talker_folder(data.talker), named_in=study.clip_index),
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
    return [save_coder(study, data.talker, view, coding) for view, coding in by_view.items()]
