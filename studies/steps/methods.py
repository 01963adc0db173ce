"""The report's account of how a study was made."""

import pandas as pd

from eigenlips.analysis.report.wording import counted, listed
from eigenlips.experiments.settings import SittingSettings
from eigenlips.study.folder import Study
from eigenlips.study.pipeline.stamps import is_current
from eigenlips.study.records.subjects import subjects
from eigenlips.study.steps.coders import load_coders

_PRESETS = {
    "best": "“best” is eigenlips’s own recogniser, with word HMMs",
    "lucey": "“lucey” follows Lucey, Sridharan & Chandran (2000), with word HMMs on eigenlips and "
    "directly estimated eigencontours",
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
    parts = {"human": _people, "simulated": _simulated, "machine": _machines}
    observers = dict(list(trials.groupby("observer")))
    return (
        _stimuli(manifest) + _coders(study),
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
    sizes = manifest[["width", "height"]].drop_duplicates().sort_values("width").to_numpy()
    if manifest["spliced"].any():
        assignment += ". Items were spliced from words of separate utterances"
    rates = listed(f"{fps:g}" for fps in sorted(set(manifest["fps"])))
    talkers = counted(manifest["talker"].nunique(), kind)
    return (
        f"The stimuli were silent grey clips of the mouth of {talkers}, at "
        f"{listed(f'{width} × {height}' for width, height in sizes)} pixels and {rates} frames a "
        f"second. The design had {counted(manifest['condition'].nunique(), 'condition')} of {each} "
        f"items, with {lengths} {'word' if lengths == '1' else 'words'} an item. "
        f"{assignment}."
    )


def _coders(study: Study) -> str:
    if not is_current(study, "stimuli"):
        return ""
    coders = load_coders(study)
    return (
        " Coded clips were rebuilt from the first principal components (channels) of the images of "
        f"{counted(len(coders.train), 'training utterance')}, after Brooke & Scott (1994). Test "
        f"items came from {len(coders.test):,} others, which the coder never saw."
    )


def _people(study: Study, trials: pd.DataFrame) -> str:
    included = set(trials.loc[~trials["excluded"].astype(bool), "subject"])
    plans = [subject.plan() for subject in subjects(study) if subject.id in included]
    ways = pd.Series(
        [_sitting(p.settings, len(p.practice), p.vocabulary.keys is not None) for p in plans if p]
    ).value_counts()
    everyone = counted(trials["subject"].nunique(), "subject")
    text = f"{everyone} took part, and the analysis includes {len(included):,}."
    for way, count in ways.items():
        text += f" {'They' if count == len(included) else f'Of these, {count}'} {way}."
    return text


def _sitting(settings: SittingSettings, practice: int, typed: bool) -> str:
    display = settings.display
    width = f"{display.width_pixels} pixels wide"
    if display.width_degrees:
        width = f"{display.width_degrees:g}° wide from {display.distance_cm:g} cm"
    order = "blocked by condition" if settings.blocked else "with the conditions mixed"
    practised = f", after {counted(practice, 'practice trial')} with feedback" if practice else ""
    forced = " under forced choice" if settings.forced_choice else ""
    return (
        f"saw the clips in PsychoPy, {width} ({display.filter} enlargement), in a random order "
        f"{order}{practised}, and {'typed' if typed else 'clicked'} their answers{forced}"
    )


def _simulated(study: Study, trials: pd.DataFrame) -> str:
    return (
        f"{counted(trials['subject'].nunique(), 'simulated observer')} answered the stimulus files "
        "by a linear read-out of their pixels, with internal noise, response biases and lapses "
        f"(seed {study.settings.seed}). They are a model for piloting, and not people."
    )


def _machines(study: Study, trials: pd.DataFrame) -> str:
    names = sorted(trials["subject"].unique())
    kinds = "; ".join(text for preset, text in _PRESETS.items() if preset in names)
    training = "original clips"
    if any(name.endswith("-matched") for name in names):
        training += ", and the “matched” ones on clips coded like the stimulus"
    text = (
        "Machines answered the same stimulus files, given only their pixels and the number of "
        f"words: {kinds}. They were trained on {training}, and never on an utterance that they "
        "were tested on."
    )
    if is_current(study, "recognize") and study.settings.machine.talkers in _TALKERS:
        text += f" {_TALKERS[study.settings.machine.talkers]}"
    return text
