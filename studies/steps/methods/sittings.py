"""The methods' paragraphs on those who sat the study: people, and simulated observers."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from eigenlips.analysis.report.wording import counted, is_in_decibels, level, listed
from eigenlips.experiments.answers.pages import digit_keys
from eigenlips.experiments.online.script import clip_width_cm
from eigenlips.experiments.settings import AdaptiveSettings
from eigenlips.storage.files import load_json
from eigenlips.study.folder import Study
from eigenlips.study.records.subjects import SIDECAR, Plan, subjects

_FILTERS = {"nearest": "nearest-neighbour", "lanczos": "Lanczos"}
_RULES = {
    "bayesian": "QUEST+ tracks (Watson 2017)",
    "up-down": "weighted up-down tracks (Kaernbach 1991)",
}


def of_people(study: Study, trials: pd.DataFrame) -> str:
    """Say who took part, and describe each way in which their sittings were run."""
    included = set(trials.loc[~trials["excluded"].astype(bool), "subject"])
    theirs = [each for each in subjects(study) if each.id in included and each.has_answered]
    plans = {sitting.sidecar: plan for sitting in theirs if (plan := sitting.plan())}
    everyone = counted(trials["subject"].nunique(), "subject")
    text = f"In all, {everyone} took part, and the analysis includes {len(included):,}."
    n_visits = Counter(sitting.id for sitting in theirs)
    if n_returned := sum(count > 1 for count in n_visits.values()):
        text += f" Of those, {n_returned:,} came more than once, and had a new order each time."
    ways = Counter(" ".join(_sitting(plan)) for plan in plans.values())
    for way, count in ways.most_common():
        text += f" {way}" if len(ways) == 1 else f" In {counted(count, 'sitting')}: {way}"
    if "headphone_check" in trials:
        failed = trials.loc[trials["headphone_check"] == "failed", "subject"]
        if n_failed := len(included.intersection(failed)):
            text += f" Of those included, {n_failed:,} failed the check of their headphones."
    return " ".join([text, *_booths(list(plans))])


def _shown(plan: Plan) -> str:
    """Say where the clips were shown, and how large."""
    display = plan.settings.display
    width = f"{clip_width_cm(display):.1f} cm" if plan.online else f"{display.width_pixels} pixels"
    width += " wide"
    if display.width_degrees:
        width = f"{display.width_degrees:g}° wide from {display.distance_cm:g} cm"
    if plan.online:
        return (
            f"online, as lossy video in subjects’ own browsers, by jsPsych (de Leeuw 2015), "
            f"{width} on a screen that they measured with a bank card"
        )
    gamma = f", corrected for a gamma of {display.gamma:g}" if display.gamma else ""
    return f"in PsychoPy (Peirce et al. 2019), {width}{gamma}"


def _sitting(plan: Plan) -> Iterator[str]:
    settings, display = plan.settings, plan.settings.display
    interpolation = _FILTERS.get(display.filter, display.filter)
    yield (
        f"Clips were shown {_shown(plan)}. They were enlarged by {interpolation} interpolation on "
        f"a background of grey level {display.background}, and followed a blank of "
        f"{settings.pause_seconds:g} s and a fixation mark of {settings.fixation_seconds:g} s."
    )
    if plan.online and plan.has_sound:
        yield (
            "Subjects set their own volume, and took a Huggins-pitch check of their headphones "
            "(Milne et al. 2021)."
        )
    if plan.has_sound and settings.sound.ear != "both":
        yield f"The sound went to the {settings.sound.ear} ear alone."

    rests = (
        f", and a rest every {settings.rest_every}"
        if 0 < settings.rest_every < plan.n_trials
        else ""
    )
    yield f"There were {counted(plan.n_trials, 'trial')} in {_order(plan)}{rests}."
    practice = len({trial.number for trial in plan.practice if not trial.training_block})
    before = [counted(practice, "practice trial")] if practice else []
    if blocks := {trial.training_block for trial in plan.practice if trial.training_block}:
        training = counted(settings.training.trials, "training trial")
        before.append(f"{counted(len(blocks), 'block')} of {training}")
    if before:
        yield f"They followed {listed(before)}, which alone had feedback."

    typed = plan.vocabulary.open or digit_keys(plan.vocabulary)
    forced = " under forced choice" if settings.forced_choice else ""
    rated = f", and rated their confidence ({', '.join(settings.confidence)})"
    yield (
        f"Subjects {'typed' if typed else 'chose'} their answers{forced}"
        f"{rated if settings.confidence else ''}."
    )
    yield from _tracks(settings.adaptive)


def _order(plan: Plan) -> str:
    settings = plan.settings
    if len({trial.track or trial.condition for trial in plan.trials}) == 1:
        return "a random order"
    kind = "track" if settings.adaptive.factor else "condition"
    if settings.blocked:
        return f"a random order, blocked by {kind}"
    limit = f" (at most {settings.max_run} of one in a row)" if settings.max_run else ""
    return f"a random order, with the {kind}s mixed{limit}"


def _booths(sidecars: list[Path]) -> Iterator[str]:
    """Give what the sittings' sidecars record of the screens and the sound."""
    booths: list[dict[str, Any]] = [load_json(path, *SIDECAR).get("booth", {}) for path in sidecars]
    for library, name in (("psychopy", "PsychoPy"), ("jspsych", "jsPsych")):
        if versions := {booth.get("versions", {}).get(library) for booth in booths} - {None}:
            yield f"{name}’s version was {listed(sorted(versions))}."
    if rates := {round(booth["refresh_hz"]) for booth in booths if booth.get("refresh_hz")}:
        yield f"Screens ran at {listed(map(str, sorted(rates)))} Hz."
    sounds = [booth["sound"] for booth in booths if booth.get("sound")]
    levels = [sound["calibration"]["noise_db_spl"] for sound in sounds if sound.get("calibration")]
    if levels:
        yield f"The noise was at {listed(map(level, sorted(set(levels))))} dB SPL."
    if len(levels) < len(sounds):
        yield f"In {counted(len(sounds) - len(levels), 'sitting')}, the level was not measured."


def _tracks(adaptive: AdaptiveSettings) -> Iterator[str]:
    if adaptive.factor:
        unit = "words" if adaptive.score == "words" else "whole answers"
        start = "the easiest level"
        if adaptive.start is not None:
            decibels = " dB" if is_in_decibels(adaptive.factor) else ""
            start = f"the level nearest to {level(adaptive.start)}{decibels}"
        yield (
            f"The factor {adaptive.factor} followed {_RULES[adaptive.rule]} of {adaptive.trials} "
            f"trials, one for each combination of the other factors, which began at {start} and "
            f"aimed at {adaptive.target:.0%} of {unit} right."
        )
        if adaptive.rule == "up-down":
            yield "A whole step was from one of the design’s levels to the next."


def of_simulated(study: Study, trials: pd.DataFrame, has_sound: bool) -> str:
    """Describe the simulated observers."""
    sentences = [
        f"{counted(trials['subject'].nunique(), 'simulated observer')} answered the stimulus files "
        "by a linear read-out of their pixels, with internal noise, response biases and lapses "
        f"(seed {study.settings.seed})."
    ]
    if has_sound:
        sentences.append(
            "They heard by a psychometric function of the signal-to-noise ratio, and summed the "
            "senses as an ideal observer would."
        )
    sentences += _tracks(study.settings.sitting.adaptive)
    return " ".join([*sentences, "These observers are a model for piloting, and not people."])
