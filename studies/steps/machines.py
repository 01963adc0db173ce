"""The `recognize` step: machines answer the stimuli, from the files' pixels alone."""

import json
import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eigenlips import parallel
from eigenlips.conditions import Condition
from eigenlips.corpus.clips import Word
from eigenlips.errors import InputError
from eigenlips.files import inside
from eigenlips.recognition.holdout import pack_folds
from eigenlips.recognition.lipreader.recogniser import Recogniser
from eigenlips.recognition.lipreader.takes import Take
from eigenlips.recognition.settings import Preset
from eigenlips.seeds import stream
from eigenlips.stimuli.design.pool import Piece, Pool
from eigenlips.stimuli.manifest import read_manifest
from eigenlips.stimuli.rendering import Renderer
from eigenlips.stimuli.videos import read_stimulus
from eigenlips.study.folder import Study
from eigenlips.study.steps.coders import gather_pool
from eigenlips.study.steps.importing import check_sources
from eigenlips.study.steps.stimuli import load_renderer
from eigenlips.tables import TRIAL_COLUMNS, write_table

_ORIGINAL = Condition().name

Contours = Mapping[str, NDArray[np.float32]]
Script = list[int]
"""The numbers of the pieces that make one training take."""


@dataclass(frozen=True)
class _Fold:
    scripts: list[Script]
    rows: list[int]
    """The stimuli that it answers."""


@dataclass(frozen=True)
class _Job:
    """One preset, trained on one coding, in one fold. It is told nothing of the answers."""

    preset: Preset
    lessons: list[list[Take]]
    stimuli: list[Take]
    length: int


def recognize_study(study: Study) -> str:
    """Have each machine answer every stimulus, and write their trial table."""
    settings, pool, renderer = study.settings.machine, gather_pool(study), load_renderer(study)
    manifest = read_manifest(study.manifest).drop_duplicates(["condition", "item"])
    manifest["coding"] = [_coding(name, renderer).name for name in manifest["condition"]]
    manifest = manifest.sort_values(["coding", "condition", "item"], ignore_index=True)
    answers = _answers(study, pool, renderer, manifest)
    tables = []
    for preset in dict.fromkeys(settings.presets):
        training = {preset: [_ORIGINAL] * len(manifest), f"{preset}-matched": manifest["coding"]}
        for subject, codings in list(training.items())[: 1 + settings.matched]:
            said = [answers[preset, coding, row] for row, coding in enumerate(codings)]
            tables.append(manifest.assign(subject=subject, observer="machine", response=said))
    trials = pd.concat(tables)[[*TRIAL_COLUMNS, "stim_file", "talker", "synthetic"]]
    write_table(study.machine_trials, trials)
    return _summary(trials, len(manifest))


def _answers(
    study: Study, pool: Pool, renderer: Renderer, manifest: pd.DataFrame
) -> dict[tuple[str, str, int], str]:
    """Return the responses, by preset, the coding that it was trained on, and manifest row."""
    settings, own = study.settings.machine, manifest["coding"].tolist()
    paths = [inside(study.stimuli, name, named_in=study.manifest) for name in manifest["stim_file"]]
    stimuli = parallel.each(_watch, paths, threads=True)
    pieces = [piece for pieces in pool.pieces.values() for piece in pieces]
    folds = list(_folds(study, pool, pieces, manifest))
    contours = _track(study, pieces) if "lucey" in settings.presets else {}
    answers: dict[tuple[str, str, int], str] = {}
    for coding in dict.fromkeys([_ORIGINAL, *(own if settings.matched else [])]):
        takes = [_render(piece, _coding(coding, renderer), renderer, contours) for piece in pieces]
        jobs, asked = [], []
        for preset, fold in product(sorted(set(settings.presets)), folds):
            if rows := [row for row in fold.rows if coding in (_ORIGINAL, own[row])]:
                lessons = [[takes[n] for n in script] for script in fold.scripts]
                shown = [stimuli[row] for row in rows]
                jobs.append(_Job(preset, lessons, shown, study.settings.stimuli.length))
                asked += [(preset, coding, row) for row in rows]
        title = f"Training on {coding.replace('-train', '')}"
        done = parallel.each(_answer, jobs, title=title, threads=True)
        answers.update(zip(asked, chain.from_iterable(done), strict=True))
    return answers


def _watch(path: Path) -> Take:
    return Take(*read_stimulus(path))


def _coding(name: str, renderer: Renderer) -> Condition:
    """Return what decides how a condition's images look, which its items do not."""
    condition = Condition.parse(name) or Condition()
    return replace(
        condition,
        items="train" if condition.channels else None,
        resolution=None if condition.resolution == renderer.resolution else condition.resolution,
        fps=None if condition.fps == renderer.fps else condition.fps,
    )


def _folds(
    study: Study, pool: Pool, pieces: Sequence[Piece], manifest: pd.DataFrame
) -> Iterator[_Fold]:
    """Yield folds whose training takes share no utterance with the stimuli that they answer."""
    settings = study.settings
    talkers = settings.machine.talkers
    sources = [frozenset(json.loads(names)) for names in manifest["utterances"]]
    groups = defaultdict(list)
    for row, talker in enumerate(manifest["talker"]):
        groups[None if talkers == "pooled" else talker].append(row)
    for talker, rows in groups.items():
        allowed = [
            number
            for number, piece in enumerate(pieces)
            if talker is None or (piece[0].clip.talker == talker) == (talkers == "separate")
        ]
        items = list(dict.fromkeys(sources[row] for row in rows))
        n_utterances = len({pieces[number][0].utterance for number in allowed})
        rng = stream(settings.seed, "machine", talker or "")
        dealt = [set(items)]
        if talkers != "unseen":
            dealt = pack_folds(items, n_utterances, settings.machine.folds)
        for fold in dealt:
            held_out = set().union(*fold)
            kept = [n for n in allowed if pieces[n][0].utterance not in held_out]
            _check_words(study, [pieces[n] for n in kept], pool.words)
            shuffled, size = rng.permutation(kept).tolist(), settings.stimuli.length
            size = 1 if pool.whole else size
            scripts = [shuffled[start : start + size] for start in range(0, len(kept), size)]
            yield _Fold(scripts, [row for row in rows if sources[row] in fold])


def _check_words(study: Study, pieces: Sequence[Piece], words: Sequence[str]) -> None:
    if not pieces:
        raise InputError(
            f"{study.file}: no utterance is left to train a recogniser on, once those that it "
            'must answer are set aside. Add recordings; talkers = "unseen" needs two talkers.'
        )
    if missing := set(words) - {token.word.text for piece in pieces for token in piece}:
        logging.getLogger(__name__).warning(
            "One recogniser has no token of %s to learn from, so it cannot give that answer. "
            "Add recordings, or raise folds under [machine].",
            ", ".join(sorted(missing)),
        )


def _track(study: Study, pieces: Sequence[Piece]) -> Contours:
    from eigenlips.recognition.tracking.clips import track_clips

    tokens = [token for piece in pieces for token in piece]
    clips = dict.fromkeys(token.clip for token in tokens)
    check_sources(study, clips)
    return track_clips(clips, study.contours, tokens=tokens)


def _render(piece: Piece, coding: Condition, renderer: Renderer, contours: Contours) -> Take:
    """Return a piece as a stimulus would show it, with the times and contours to learn from."""
    shown = renderer.render(piece, coding)
    words, lips = [], None
    for token, span in zip(piece, shown.word_frames, strict=True):
        words.append(Word(token.word.text, span.start / shown.fps, span.stop / shown.fps))
        if contours:
            tracked, length = contours[token.clip.name][token.span], span.stop - span.start
            if lips is None:
                lips = np.full((len(shown.frames), *tracked.shape[1:]), np.nan, np.float32)
            lips[span] = tracked[((np.arange(length) + 0.5) * len(tracked) / length).astype(int)]
    return Take(shown.frames, shown.fps, tuple(words), lips)


def _splice(takes: Sequence[Take]) -> Take:
    words, clock = [], 0.0
    for take in takes:
        words += [Word(word.text, clock + word.start, clock + word.end) for word in take.words]
        clock += take.whole.end
    lips: list[Any] = [take.contours for take in takes if take.contours is not None]
    frames = np.concatenate([np.asarray(take.frames) for take in takes])
    return Take(frames, takes[0].fps, tuple(words), np.concatenate(lips) if lips else None)


def _answer(job: _Job) -> list[str]:
    recogniser = Recogniser.fit([_splice(t) for t in job.lessons], job.preset, isolated=False)
    found = recogniser.read(job.stimuli, [recogniser.words] * job.length)
    return [" ".join(word.text for word in words) for words in found]


def _summary(trials: pd.DataFrame, n_stimuli: int) -> str:
    scores = []
    for subject, own in trials.groupby("subject"):
        said, meant = (" ".join(own[column]).split() for column in ("response", "target"))
        scores.append(f"{subject} {np.mean(np.array(said) == np.array(meant)):.1%}")
    talker = " of a synthetic talker" if trials["synthetic"].any() else ""
    return f"Machines answered {n_stimuli} stimuli{talker}. Words right: {', '.join(scores)}."
