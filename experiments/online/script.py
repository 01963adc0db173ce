"""What the page plays: orders of clips, texts and answer screens, all worked out beforehand.

Anyone can read it in the browser, so it has no test trial's target, item or condition. A clip is
known by its stimulus's file name alone, which is a checksum.
"""

import math
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from eigenlips.errors import InputError
from eigenlips.experiments.answers.pages import (
    Page,
    answer_page,
    confidence_page,
    consent_page,
    digit_keys,
    one_key_page,
    question_page,
)
from eigenlips.experiments.online.headphones import TONE_PLACES
from eigenlips.experiments.online.settings import OnlineSettings
from eigenlips.experiments.orders import count_lists, list_rows
from eigenlips.experiments.planning import plan_practice, plan_test, unnumbered_trials
from eigenlips.experiments.procedure import Procedure
from eigenlips.experiments.settings import DisplaySettings, SittingSettings
from eigenlips.experiments.trials import Trial
from eigenlips.storage.files import fingerprint
from eigenlips.vocabulary import Vocabulary

_ORDERS = 100  # over all the lists
_PIXELS_PER_CM = 96 / 2.54  # of an ordinary monitor, and of CSS
_ORDINARY_REFRESH = 60


def check_design(settings: SittingSettings, fastest: float, file: Path) -> None:
    """Refuse a design that the page cannot run. `fastest` is the highest frame rate."""
    if settings.adaptive.factor:
        cause = "an adaptive track must score each answer, and the page holds no test answer"
        fix = "remove [sitting.adaptive] factor, so that each level has its fixed trials"
    elif fastest > _ORDINARY_REFRESH:
        cause = f"most screens cannot show {fastest:g} frames a second"
        fix = f"give the conditions an fps of {_ORDINARY_REFRESH} or less"
    elif settings.display.gamma:
        cause = "the gamma of a subject's own monitor is unknown"
        fix = "remove [sitting.display] gamma"
    elif settings.sound.ear != "both":
        cause = "the page plays to both ears"
        fix = "remove [sitting.sound] ear"
    else:
        return
    raise InputError(f"{file} cannot be run online: {cause}. Run it in a booth, or {fix}.")


def clip_width_cm(display: DisplaySettings) -> float:
    """Return how wide the clips are on a subject's own screen.

    Examples
    --------
    >>> round(clip_width_cm(DisplaySettings(width_pixels=384)), 1)
    10.2
    """
    return display.width_cm or display.width_pixels / _PIXELS_PER_CM


def movie_name(stim_file: str) -> str:
    """Return what the page calls a stimulus."""
    return Path(stim_file).stem


def trials_by_clip(rows: pd.DataFrame) -> dict[str, Trial]:
    """Return the stimuli of a manifest as trials with no number, by what the page calls them."""
    return {movie_name(trial.stim_file): trial for trial in unnumbered_trials(rows)}


def make_script(
    manifest: pd.DataFrame,
    practice: pd.DataFrame,
    settings: SittingSettings,
    vocabulary: Vocabulary,
    online: OnlineSettings,
    *,
    seed: int,
    has_sound: bool,
) -> dict[str, Any]:
    """Work out all that the page needs.

    Parameters
    ----------
    manifest, practice : DataFrame
        The stimuli that are tested, and those for practice and training.
    settings : SittingSettings
        With the instructions and the information for consent written out.
    vocabulary : Vocabulary
    online : OnlineSettings
    seed : int
        The study's seed.
    has_sound : bool
        Whether there is a headphone check.

    Returns
    -------
    dict
        JSON values, which the page has as ``SCRIPT``.
    """
    n_lists = count_lists(manifest)
    lists: list[list[dict[str, Any]]] = [[] for _ in range(n_lists)]
    for number in range(math.ceil(_ORDERS / n_lists)):
        subject = f"online {number}"
        for list_number, orders in enumerate(lists):
            before = list_rows(practice, list_number)
            trials = plan_practice(before, settings, seed=seed, subject=subject)
            trials += plan_test(
                manifest, settings, seed=seed, subject=subject, list_number=list_number
            )
            orders.append({"list": list_number, **_walk(trials, settings)})

    clips = {
        movie_name(row.stim_file): {
            "frames": row.frames,
            "fps": row.fps,
            "n_words": len(row.target.split()),
        }
        for row in pd.concat([manifest, practice]).sort_values("stim_file").itertuples()
    }
    for row in practice.itertuples():
        clips[movie_name(row.stim_file)]["target"] = row.target.split()
    lengths = {clip["n_words"] for clip in clips.values()}
    pages = {
        "consent": _page(consent_page(settings)),
        "questions": [_page(question_page(q, settings.text)) for q in settings.questions],
        "answers": {n: _page(answer_page(vocabulary, n, settings)) for n in sorted(lengths)},
        "confidence": _page(confidence_page(settings)) if settings.confidence else None,
        "headphones": _page(one_key_page(online.headphones.question, ("1", "2", "3"))),
    }
    return {
        "stimuli": fingerprint(sorted(clips))[:12],
        "settings": settings.model_dump(mode="json"),
        "online": online.model_dump(mode="json"),
        "clip_cm": clip_width_cm(settings.display),
        "tone_places": TONE_PLACES if has_sound else None,
        "vocabulary": {
            "open": vocabulary.open,
            "as_written": vocabulary.is_as_written,
            "spellings": vocabulary.spellings,
            "digits": {word: key for key, word in digit_keys(vocabulary).items()},
        },
        "pages": pages,
        "clips": clips,
        "lists": lists,
    }


def _walk(trials: Sequence[Trial], settings: SittingSettings) -> dict[str, Any]:
    """Go through a sitting. With no tracks, its course does not depend on the answers."""
    procedure = Procedure(trials, settings)
    clips, training_blocks, announcements = [], [], {}
    previous = None
    for place, trial in enumerate(procedure):
        if announcement := procedure.announcement(trial, previous):
            _, announcements[place] = announcement
        clips.append(movie_name(trial.stim_file))
        if trial.practice:
            training_blocks.append(trial.training_block)
        procedure.record(trial, ())
        previous = trial
    return {"clips": clips, "training_blocks": training_blocks, "announcements": announcements}


def _page(page: Page) -> dict[str, Any]:
    return {
        "prompt": page.prompt,
        "form": page.form.describe(),
        "buttons": [asdict(button) for button in page.buttons],
        "echoes": page.echoes,
        "at_once": page.at_once,
    }
