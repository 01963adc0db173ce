"""The methods' paragraphs on the recordings, the items, the pictures and the sound."""

import json
import re
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from eigenlips.analysis.report.wording import counted, level, listed
from eigenlips.conditions import DRAWINGS
from eigenlips.errors import InputError
from eigenlips.stimuli.mouth_widths import has_fixed_window
from eigenlips.storage.tables import parse_number
from eigenlips.study.coder_index import load_coders
from eigenlips.study.folder import Study
from eigenlips.study.pipeline.stamps import is_current
from eigenlips.study.steps.importing import load_clips
from eigenlips.vocabulary import Vocabulary

_GRID_NAME = re.compile(r"(.*/)?[blps][bgrw][abiw][a-z][1-9z][anps]")  # a letter for each word
_PICTURES = {
    "outline": "Lip outlines were the outer and inner edges of the tracked lips, drawn as lines.",
    "points": "Point lights were 14 dots on the edges of the tracked lips.",
    "estimated": "Estimated outlines were drawn from ten eigenlips by direct estimation, with no "
    "tracker (Lucey et al. 2000).",
    "still": "The still picture was one frame of the resting mouth.",
}
_COLOURS = {"false": "grey", "true": "colour"}
_CHANGES = {
    "blur": "Blurred clips had a Gaussian low-pass filter that halved the amplitude at {} cycles "
    "a mouth’s width.",
    "omit": "Omitted channels ({}) were held at their mean.",
    "gain": "In some clips, the movement about the resting mouth was multiplied by {}.",
}
_NOISES = {
    "speech-shaped": "Gaussian noise with the long-term spectrum of the recordings",
    "babble": "a babble of eight of the recordings’ utterances at once",
}
_CODERS = {
    "separate": "Each talker had a coder of their own.",
    "unseen": "Each talker’s coder was fitted to the other talkers alone.",
}


def paragraphs(study: Study, manifest: pd.DataFrame, folder: str | None) -> dict[str, str]:
    """Return the paragraphs that apply, by their headings."""
    is_in_force = is_current(study, "stimuli")  # whether the settings are those of the stimuli
    texts = {
        "Recordings": [*_corpus(manifest, folder), *(_crop(study) if is_in_force else ())],
        "Items": [
            _words(study.settings.vocabulary),
            *_items(manifest),
            _excerpts(study, manifest) if is_in_force else "",
        ],
        "Pictures": list(_pictures(manifest)),
        "Coding": list(_coding(study, manifest, is_in_force)),
        "Sound": list(_sound(manifest)),
    }
    if not is_in_force:
        texts["Recordings"].append(
            "The clips and coders are missing or out of date, so the crop, the holds and the "
            "coder’s training set are not described."
        )
    return {heading: " ".join(filter(None, text)) for heading, text in texts.items() if text}


def _corpus(manifest: pd.DataFrame, folder: str | None) -> Iterator[str]:
    names = {name for cell in manifest["recordings"] for name in json.loads(cell)}
    kind = "synthetic talker" if manifest["synthetic"].any() else "talker"
    talkers = counted(manifest["talker"].nunique(), kind)
    where = f", in the folder “{folder}”" if folder else ""
    yield f"The stimuli were made from {counted(len(names), 'recording')} of {talkers}{where}."
    if all(map(_GRID_NAME.fullmatch, names)):
        yield "By their names, they are sentences of the GRID corpus (Cooke et al. 2006)."


def _crop(study: Study) -> Iterator[str]:
    try:
        clips = load_clips(study)
    except InputError:
        return
    mouth = study.settings.mouth
    rates = listed(f"{rate:.4g}" for rate in sorted({clip.fps for clip in clips}))
    yield f"In all, {len(clips):,} were imported, at {rates} frames a second."
    n_fixed = sum(map(has_fixed_window, clips))
    following = (
        f"a window {mouth.width:g} eye distances wide, which was level with the eyes and followed "
        "the head"
    )
    windows = f"{following}, but in {n_fixed:,} by a fixed window" if n_fixed else following
    scales = [np.hypot(*clip.to_source[len(clip.to_source) // 2, :, 0]) for clip in clips]
    width, height = mouth.size
    yield (
        f"The mouth was cropped by {'a fixed window' if n_fixed == len(clips) else windows}. Its "
        f"median width was {width * np.median(scales):.0f} of a recording’s pixels, and it was "
        f"stored at {width} × {height}."
    )
    if mouth.correct_lighting:
        yield "The skin’s brightness and its slope were made the same in every recording."


def _words(vocabulary: Vocabulary) -> str:
    if vocabulary.slots:
        slots = (f"{name} ({', '.join(words)})" for name, words in vocabulary.slots.items())
        return f"An answer was one word from each of these slots: {listed(slots)}."
    words = listed(vocabulary.words, 100)
    if vocabulary.open:
        return f"The set was open: subjects were not told the words, which were {words}."
    return f"The words were {words}."


def _shared_items(manifest: pd.DataFrame) -> str:
    """Say whether all conditions had the same items, or only some did, as a track's levels do."""
    n_sets = manifest.groupby("condition")["item"].agg(frozenset).nunique()
    if n_sets == 1:
        return "Every condition had the same items."
    return f"The conditions shared {n_sets} sets of items among them."


def _items(manifest: pd.DataFrame) -> Iterator[str]:
    seen = manifest[manifest["list"].isin(("", "0"))]
    each = listed(map(str, sorted(set(seen["condition"].value_counts()))))
    lengths = listed(map(str, sorted({len(target.split()) for target in manifest["target"]})))
    yield (
        f"The design had {counted(manifest['condition'].nunique(), 'condition')} of {each} items, "
        f"with {lengths} {'word' if lengths == '1' else 'words'} to identify in each."
    )
    if (manifest["list"] != "").any():
        yield f"Items were rotated over {manifest['list'].nunique()} lists, in a Latin square."
    elif manifest["item"].duplicated().any():
        yield _shared_items(manifest)
    else:
        yield "Each condition had its own items."
    if manifest["spliced"].any():
        yield "Items were spliced from separate utterances, each word cut at its labelled times."
    seconds = manifest["frames"].astype(float) / manifest["fps"].astype(float)
    yield (
        f"A clip lasted {seconds.mean():.2f} s on average (the shortest {seconds.min():.2f} s, and "
        f"the longest {seconds.max():.2f} s)."
    )


def _excerpts(study: Study, manifest: pd.DataFrame) -> str:
    excerpt = "word" if manifest["spliced"].any() else "clip"
    return (
        f"The first and the last frame of each {excerpt} were held still for "
        f"{study.settings.stimuli.hold:g} s. Items were drawn with the seed {study.settings.seed}, "
        "to balance the words over conditions."
    )


def _values(table: pd.DataFrame, factor: str) -> list[str]:
    """Return the values that a factor's column has, as text: none if there is no such column."""
    if factor not in table:
        return []
    texts = sorted(set(table[factor].astype(str)) - {""})
    numbers = [parse_number(text) for text in texts]
    return texts if np.isnan(numbers).any() else [level(number) for number in sorted(numbers)]


def _pictures(manifest: pd.DataFrame) -> Iterator[str]:
    shown = manifest[manifest["picture"] != "none"]
    if shown.empty:
        return
    sizes = shown[["width", "height"]].astype(int).drop_duplicates().sort_values("width")
    colours = [_COLOURS[value.lower()] for value in _values(shown, "colour")] or ["grey"]
    regions = _values(shown, "region") or ["mouth"]
    silent = "" if _values(manifest, "snr") else "silent, "
    is_drawn = shown["picture"].isin(DRAWINGS).all()
    made = "drawn at" if is_drawn else "reduced by averaging to"
    yield (
        f"These were {silent}{listed(colours)} clips of the {listed(regions)}, {made} "
        f"{listed(f'{width} × {height}' for width, height in sizes.to_numpy())} pixels, at "
        f"{listed(_values(shown, 'fps'))} frames a second."
    )
    if not is_drawn:
        yield _contrast(map(json.loads, shown["grey_range"].unique()))
    for picture in _values(shown, "picture"):
        if picture not in ("original", "pca"):
            yield _PICTURES.get(picture, f"The pictures “{picture}” were made by another program.")
    for factor, sentence in _CHANGES.items():
        if values := [each for each in _values(shown, factor) if (factor, each) != ("gain", "1")]:
            yield sentence.format(listed(values))


def _contrast(grey_ranges: Iterable[list[int]]) -> str:
    ranges = [f"{low} to {high}" for low, high in sorted(grey_ranges)]
    if ranges == ["0 to 255"]:
        return "Their contrast was not changed."
    each = ", according to the talker," if len(ranges) > 1 else ""
    return f"Grey levels {listed(ranges)}{each} were stretched over 0 to 255, and the rest clipped."


def _coding(study: Study, manifest: pd.DataFrame, is_in_force: bool) -> Iterator[str]:
    if not (counts := _values(manifest, "channels")):
        return
    yield (
        f"Coded clips were rebuilt from the mean image and the first {listed(counts, 50)} "
        "principal components (channels) of the images, after Brooke & Scott (1994)."
    )
    if "train" in _values(manifest, "split"):
        yield "The “train” conditions showed utterances that the coder had been fitted to."
    if not is_in_force:
        return
    coders = load_coders(study)
    yield (
        f"The components were fitted to the frames of {counted(len(coders.train), 'utterance')}, "
        f"the training set. Test items came from {len(coders.test):,} others, which the coder "
        "never saw."
    )
    if study.settings.coder.focus == "oval":
        yield (
            "The components were taken within the largest oval of the picture, and carried into "
            "its corners by regression."
        )
    if study.settings.coder.talkers in _CODERS:
        yield _CODERS[study.settings.coder.talkers]
    variance = coders.variance_curve().set_index("channels")["variance"]
    shares = [
        f"{variance[count]:.1%} with {count}" for count in variance.index if f"{count}" in counts
    ]
    width, height = study.settings.coder.resolution
    yield f"At {width} × {height}, the variance accounted for was {listed(shares, 50)}."


def _sound(manifest: pd.DataFrame) -> Iterator[str]:
    if not (ratios := _values(manifest, "snr")):
        return
    if finite := [ratio for ratio in ratios if ratio != "∞"]:
        noises = _values(manifest, "noise") or ["speech-shaped"]
        named = listed(_NOISES.get(noise, f"the file “{noise}”") for noise in noises)
        yield (
            f"The speech was mixed with {named}, at signal-to-noise ratios of {listed(finite, 60)} "
            "dB: the unweighted RMS of the labelled words, against that of the noise. The noise "
            "had one level throughout the study. Each stimulus had its own stretch of it, from at "
            "least 0.5 s before the speech to as long after, with ramps of 20 ms. The picture "
            "stood still for that time."
        )
    if "∞" in ratios:
        yield "In quiet, the speech had no noise."
    if offsets := _values(manifest, "offset"):
        yield f"The sound lagged the picture by {listed(offsets)} ms."
    if (manifest["picture"] == "none").any():
        yield "The sound alone was given with a blank field."
    if (manifest["snr"].astype(str) == "").any():
        yield "The other conditions were silent."
