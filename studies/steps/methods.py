"""The report's account of how a study was made."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from eigenlips.analysis.report.wording import counted, level, listed
from eigenlips.experiments.answers.pages import digit_keys
from eigenlips.experiments.settings import AdaptiveSettings
from eigenlips.storage.tables import parse_number
from eigenlips.study.folder import Study
from eigenlips.study.pipeline.stamps import is_current
from eigenlips.study.records.subjects import Plan, subjects
from eigenlips.study.steps.coders import load_coders

_PRESETS = {
    "best": "“best” is eigenlips’s own recogniser, with word HMMs",
    "lucey": "“lucey” follows Lucey, Sridharan & Chandran (2000), with word HMMs on eigenlips and "
    "directly estimated eigencontours",
}
_PICTURES = {
    "outline": "a line drawing of the tracked lips",
    "points": "points of light on the tracked lips",
    "estimated": "a line drawing of the lips, estimated directly from the pixels",
    "still": "one frame of the resting mouth",
    "none": "sound alone",
}
_COLOURS = {"false": "grey", "true": "colour"}
_CHANGES = {
    "blur": "Blurred clips were low-pass filtered at {} cycles a mouth’s width.",
    "omit": "Omitted channels ({}) were held at their mean.",
    "gain": "In some clips, the movement about the resting mouth was multiplied by {}.",
}
_TALKERS = {
    "separate": "Each talker had recognisers of their own.",
    "unseen": "Each was trained on the other talkers alone, coded without the talker that it "
    "answered.",
}


def describe_methods(study: Study, manifest: pd.DataFrame, trials: pd.DataFrame) -> tuple[str, ...]:
    """Return paragraphs on the stimuli and on each kind of observer that has trials.

    They come from what the steps and the sittings recorded, or from settings known to be in force.
    """
    has_sound = bool(_values(manifest, "snr"))
    parts: dict[str, Callable[[Study, pd.DataFrame], str]] = {
        "human": _people,
        "simulated": partial(_simulated, has_sound=has_sound),
        "machine": partial(_machines, has_sound=has_sound),
    }
    observers = dict(list(trials.groupby("observer")))
    return (
        _stimuli(manifest) + _coders(study, manifest),
        *(part(study, observers[name]) for name, part in parts.items() if name in observers),
    )


def _stimuli(manifest: pd.DataFrame) -> str:
    kind = "synthetic talker" if manifest["synthetic"].any() else "talker"
    seen = manifest[manifest["list"].isin(("", "0"))]
    each = listed(map(str, sorted(set(seen["condition"].value_counts()))))
    lengths = listed(map(str, sorted({len(target.split()) for target in manifest["target"]})))
    if (manifest["list"] != "").any():
        assignment = f"Items were rotated over {manifest['list'].nunique()} lists"
    elif manifest["item"].duplicated().any():
        assignment = "Conditions shared their items"
    else:
        assignment = "Each condition had its own items"
    if manifest["spliced"].any():
        assignment += ". Items were spliced from words of separate utterances"
    talkers = counted(manifest["talker"].nunique(), kind)
    return (
        f"The stimuli were recordings of {talkers}.{_pictures(manifest)}{_sound(manifest)} "
        f"The design had {counted(manifest['condition'].nunique(), 'condition')} of {each} "
        f"items, with {lengths} {'word' if lengths == '1' else 'words'} an item. "
        f"{assignment}."
    )


def _values(table: pd.DataFrame, factor: str) -> list[str]:
    """Return the values that a factor's column has, as text: none if there is no such column."""
    if factor not in table:
        return []
    texts = sorted(set(table[factor].astype(str)) - {""})
    numbers = [parse_number(text) for text in texts]
    return texts if np.isnan(numbers).any() else [level(number) for number in sorted(numbers)]


def _pictures(manifest: pd.DataFrame) -> str:
    shown = manifest[manifest["picture"] != "none"] if "picture" in manifest else manifest
    if shown.empty:
        return ""
    sizes = shown[["width", "height"]].astype(int).drop_duplicates().sort_values("width")
    colours = [_COLOURS[value.lower()] for value in _values(shown, "colour")] or ["grey"]
    regions = _values(shown, "region") or ["mouth"]
    text = (
        f" They were {listed(colours)} clips of the {listed(regions)}, "
        f"at {listed(f'{width} × {height}' for width, height in sizes.to_numpy())} pixels and "
        f"{listed(_values(shown, 'fps'))} frames a second."
    )
    for picture in _values(manifest, "picture"):
        if picture not in ("original", "pca"):
            text += f" “{picture}” was {_PICTURES.get(picture, 'made by another program')}."
    for factor, sentence in _CHANGES.items():
        if values := [
            value for value in _values(shown, factor) if (factor, value) != ("gain", "1")
        ]:
            text += f" {sentence.format(listed(values))}"
    return text


def _sound(manifest: pd.DataFrame) -> str:
    if not (ratios := _values(manifest, "snr")):
        return " They were silent."
    ways = ["in quiet"] if "∞" in ratios else []
    if finite := [ratio for ratio in ratios if ratio != "∞"]:
        noises = listed(_values(manifest, "noise") or ["speech-shaped"])
        ways.append(f"in noise ({noises}) at signal-to-noise ratios of {listed(finite, 40)} dB")
    text = f" Where there was sound, the speech was {', or '.join(ways)}."
    if offsets := _values(manifest, "offset"):
        text += f" It lagged the picture by {listed(offsets)} ms."
    return text


def _coders(study: Study, manifest: pd.DataFrame) -> str:
    is_coded = manifest["condition"].str.startswith("pca").any()
    if not (is_coded and is_current(study, "stimuli")):
        return ""
    coders = load_coders(study)
    return (
        " Coded clips were rebuilt from the first principal components (channels) of the images of "
        f"{counted(len(coders.train), 'training utterance')}, after Brooke & Scott (1994). Test "
        f"items came from {len(coders.test):,} others, which the coder never saw."
    )


def _people(study: Study, trials: pd.DataFrame) -> str:
    included = set(trials.loc[~trials["excluded"].astype(bool), "subject"])
    plans = [(subject.id, subject.plan()) for subject in subjects(study) if subject.id in included]
    sittings = {(name, _sitting(plan)) for name, plan in plans if plan}
    ways = pd.Series([way for _, way in sorted(sittings)]).value_counts()
    everyone = counted(trials["subject"].nunique(), "subject")
    text = f"{everyone} took part, and the analysis includes {len(included):,}."
    for way, count in ways.items():
        text += f" {'They' if count == len(included) else f'Of these, {count}'} {way}."
    return text


def _sitting(plan: Plan) -> str:
    settings = plan.settings
    display = settings.display
    width = f"{display.width_pixels} pixels wide"
    if display.width_degrees:
        width = f"{display.width_degrees:g}° wide from {display.distance_cm:g} cm"
    order = "blocked by condition" if settings.blocked else "with the conditions mixed"
    practice = len({trial.number for trial in plan.practice if not trial.training_block})
    before = [counted(practice, "practice trial")] if practice else []
    if blocks := {trial.training_block for trial in plan.practice if trial.training_block}:
        before.append(f"{counted(len(blocks), 'block')} of training")
    practised = f", after {listed(before)} with feedback" if before else ""
    typed = plan.vocabulary.open or digit_keys(plan.vocabulary)
    rated = ", with a rating of confidence" if settings.confidence else ""
    forced = " under forced choice" if settings.forced_choice else ""
    return (
        f"saw the clips in PsychoPy, {width} ({display.filter} enlargement), in a random order "
        f"{order}{practised}, and {'typed' if typed else 'chose'} their answers{forced}"
        f"{rated}{_tracks(settings.adaptive)}"
    )


def _tracks(adaptive: AdaptiveSettings) -> str:
    if not adaptive.factor:
        return ""
    rule = "QUEST+" if adaptive.rule == "bayesian" else "up-down"
    unit = "words" if adaptive.score == "words" else "answers"
    return (
        f"; {adaptive.factor} followed {rule} tracks of {adaptive.trials} trials, which aimed at "
        f"{adaptive.target:.0%} of {unit} right"
    )


def _simulated(study: Study, trials: pd.DataFrame, has_sound: bool) -> str:
    hearing = ""
    if has_sound:
        hearing = (
            " They heard by a psychometric function of the signal-to-noise ratio, and summed the "
            "senses as an ideal observer would."
        )
    return (
        f"{counted(trials['subject'].nunique(), 'simulated observer')} answered the stimulus files "
        "by a linear read-out of their pixels, with internal noise, response biases and lapses "
        f"(seed {study.settings.seed}).{hearing} They are a model for piloting, and not people."
    )


def _machines(study: Study, trials: pd.DataFrame, has_sound: bool) -> str:
    names = sorted(trials["subject"].unique())
    ours = [name for name in names if name.removesuffix("-matched") in _PRESETS]
    sentences = [_our_machines(study, ours, has_sound)] if ours else []
    if others := [f"“{name}”" for name in names if name not in ours]:
        sentences.append(
            f"The experimenter supplied {listed(others)}. What such a machine has learned from is "
            "not recorded."
        )
    return " ".join(sentences)


def _our_machines(study: Study, names: list[str], has_sound: bool) -> str:
    kinds = "; ".join(text for preset, text in _PRESETS.items() if preset in names)
    training = "original clips"
    if any(name.endswith("-matched") for name in names):
        training += ", and the “matched” ones on clips coded like the stimulus"
    given = "pixels, their sound" if has_sound else "pixels"
    text = (
        f"Machines answered the same stimulus files, given only their {given} and the words "
        f"allowed at each position: {kinds}. They were trained on {training}, and never on an "
        "utterance that they were tested on."
    )
    if has_sound:
        text += (
            " They listened with word HMMs trained in each noise and ratio, which they told from "
            "the file, and joined the senses with weights from held-out training utterances."
        )
    if is_current(study, "recognize") and study.settings.machine.talkers in _TALKERS:
        text += f" {_TALKERS[study.settings.machine.talkers]}"
    return text
