"""A folder of recordings to mouth clips with their words, redoing only what changed."""

import logging
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from eigenlips.arguments import as_path
from eigenlips.corpus import store as storage
from eigenlips.corpus.clips import Clip, Clips, find_copies
from eigenlips.corpus.doubts import Doubt, copy_doubt, find_doubts, why_held
from eigenlips.corpus.jobs import Job, clip_of, do_jobs, list_inputs
from eigenlips.corpus.labels.listing import find_sidecars
from eigenlips.corpus.media.containers import clip_name, find_recordings
from eigenlips.corpus.memo import Memo
from eigenlips.corpus.review.label_checks import check_by_lips
from eigenlips.corpus.review.marks import Mark, listed_checksum, mark_of
from eigenlips.corpus.settings import MouthSettings, is_named
from eigenlips.errors import InputError
from eigenlips.storage import files, listings
from eigenlips.vocabulary import Vocabulary

_AUTOMATIC, _DIGITS = MouthSettings(), Vocabulary()


class NothingUsableError(InputError):
    """The import was done, and it left out every recording."""


@dataclass(frozen=True)
class LeftOut:
    """A recording that is not used.

    Attributes
    ----------
    name : str
    source : Path
    reason : str
        The cause and the fix.
    """

    name: str
    source: Path
    reason: str


@dataclass(frozen=True)
class Corpus:
    """What an import made.

    Attributes
    ----------
    clips : list of Clip
        Those that may be used.
    left_out : list of LeftOut
        Every other recording: it failed, was dropped, or is held back.
    held : list of Clip
        The clips that wait to be looked at and accepted.
    doubts : dict of str to list of Doubt
        By name, for each clip that has any, whether it is held back or not.
    facts : dict of str to dict
        By name, for the contact sheet: the frame's size, the way the mouth was found, and so on.
    """

    clips: list[Clip]
    left_out: list[LeftOut]
    held: list[Clip] = field(default_factory=list)
    doubts: dict[str, list[Doubt]] = field(default_factory=dict)
    facts: dict[str, dict[str, Any]] = field(default_factory=dict)

    def require_clips(self, hint: str) -> None:
        """Raise an `InputError` with the reasons, if every recording was left out.

        Parameters
        ----------
        hint : str
            A sentence on where to look.
        """
        if self.clips:
            return
        lines = [f"No recording can be used. {hint}".strip()]
        lines += [left.reason for left in self.left_out[:3]]
        if len(self.left_out) > 3:
            lines.append(f"... and {len(self.left_out) - 3} more.")
        raise NothingUsableError("\n".join(lines))

    def __repr__(self) -> str:
        return (
            f"<Corpus: {len(self.clips)} clips, {len(self.left_out)} left out "
            f"({len(self.held)} of them held back)>"
        )


def import_recordings(
    recordings: files.StrPath,
    store: files.StrPath,
    mouth: MouthSettings = _AUTOMATIC,
    vocabulary: Vocabulary = _DIGITS,
    *,
    labels: files.StrPath | None = None,
    need_words: bool = True,
    marks: Mapping[str, Mark] | None = None,
) -> Corpus:
    """Crop the mouth, and read the words, of some recordings.

    Parameters
    ----------
    recordings : path
        A recording, or a folder with recordings at any depth.
    store : path
        The folder that keeps the results, so that only new and changed files cost any work. What
        it holds of other recordings is deleted.
    mouth : MouthSettings
        How to crop, and which recordings to drop.
    vocabulary : Vocabulary
        Spells the labels' words.
    labels : path, optional
        A recording with no label file beside it takes ``<labels>/<its name>.TextGrid``.
    need_words : bool
        Whether a recording with no labels is left out.
    marks : mapping of str to Mark, optional
        What was decided about some recordings, by their names.

    Returns
    -------
    Corpus
        A recording whose window missed, whose mouth is covered, that cuts to another person, or
        whose labels are plainly mistimed is not among its clips unless its mark accepts that.

    Examples
    --------
    >>> _ = eigenlips.corpus.write_synthetic_talker("talker", n_utterances=2)
    >>> import_recordings("talker", "clips", MouthSettings(drop=["triple002"]))
    <Corpus: 1 clips, 1 left out (0 of them held back)>
    """
    root = as_path("recordings", recordings).absolute()
    store, marks = as_path("store", store).absolute(), marks or {}
    labels = None if labels is None else as_path("labels", labels)
    sources, left_out = name_recordings(root)
    _check_patterns(mouth, sources, root)
    records = {name: storage.load_record(store, name) for name in sources}
    folder = root.parent if root in sources.values() else root
    sidecars = find_sidecars(sources.values())
    jobs = []
    facts: dict[str, dict[str, Any]] = {}
    for name, source in sources.items():
        known = records[name]["files"]
        listed = listings.take(source.parent, [source], known)
        checksum = listed_checksum(listed)
        mark = mark_of(marks, name).for_file(checksum)
        facts[name] = {
            "file": checksum,
            "mark": mark.as_json(),
            "has_place": not mouth.of(name).is_automatic,
            "dropped": mark.dropped or is_named(name, mouth.drop),
        }
        if facts[name]["dropped"]:
            where = "on the contact sheet" if mark.dropped else "by drop under [mouth]"
            left_out.append(LeftOut(name, source, f"{name} is dropped, {where}."))
            continue
        own = mouth.of(name, mark)
        fallback = labels.absolute() / f"{name}.TextGrid" if labels else None
        inputs = list_inputs(listed, sidecars[source], fallback, own, vocabulary, known)
        settings = own, vocabulary, fallback, need_words
        jobs.append(Job(name, source, sidecars[source], folder, store, *settings, *inputs))
    records = do_jobs(jobs, records)
    storage.prune(store, records)

    clips = []
    for job in jobs:
        labelled = records[job.name]["words"]
        facts[job.name]["has_labels"] = labelled.get("words") is not None
        facts[job.name]["too_early"] = labelled.get("too_early", [])
        try:
            clips.append(clip_of(job, records[job.name]))
        except InputError as error:
            left_out.append(LeftOut(job.name, job.source, str(error)))
    facts = {name: records[name]["picture"] | facts[name] for name in sources}
    memo = Memo(store / "checks.json")
    corpus = _judged(clips, left_out, facts, vocabulary.words, memo)
    memo.save()
    return corpus


def name_recordings(root: Path) -> tuple[dict[str, Path], list[LeftOut]]:
    """Return the recordings by name, and those whose name another has taken."""
    sources: dict[str, Path] = {}
    left_out = []
    for source in find_recordings(root):
        name = clip_name(source, root)
        if name in sources:
            reason = f"{source.name} has the name of {sources[name].name}. Rename or remove one."
            left_out.append(LeftOut(name + source.suffix, source, reason))
        else:
            sources[name] = source
    if not sources:
        raise InputError(
            f"{root} holds no recordings. Put videos (.mp4, .mov, .avi, .mts and so on) or "
            "folders of numbered stills in it, or name another folder."
        )
    return sources, left_out


def _check_patterns(mouth: MouthSettings, names: Collection[str], root: Path) -> None:
    for setting in ("recordings", "drop"):
        for pattern in getattr(mouth, setting) or ():
            if pattern not in names and not any(is_named(name, [pattern]) for name in names):
                logging.getLogger(__name__).warning(
                    '"%s" in [mouth] %s fits no recording in %s. A name has no suffix, and "/" '
                    "between folders.",
                    pattern,
                    setting,
                    root,
                )


def _judged(
    clips: list[Clip],
    left_out: list[LeftOut],
    facts: dict[str, dict[str, Any]],
    vocabulary: Collection[str],
    memo: Memo,
) -> Corpus:
    """Raise the doubts, and hold back each clip that has a grave one and is not accepted."""
    from eigenlips.corpus.copies import mark_copies

    doubts = {clip.name: find_doubts(clip, facts[clip.name], vocabulary) for clip in clips}
    by_talker = defaultdict(list)
    for clip in clips:
        by_talker[clip.talker].append(clip)
    for own in by_talker.values():
        about_labels, movements = check_by_lips(own, memo)
        for name, movement in movements.items():
            facts[name]["movement"] = movement
            if name in about_labels and not facts[name]["missed"]:
                doubts[name].append(about_labels[name])
    used, held = Clips(), Clips()
    for clip in clips:
        accepted = facts[clip.name]["mark"].get("accepted", ())
        if any(doubt.holds and doubt.kind not in accepted for doubt in doubts[clip.name]):
            held.append(clip)
        else:
            used.append(clip)
    used = Clips(mark_copies(used, memo))
    for name, original in find_copies(used).items():
        doubts[name].append(copy_doubt(original))
    waiting = [LeftOut(c.name, c.source, why_held(c.name, doubts[c.name])) for c in held]
    doubts = {name: raised for name, raised in doubts.items() if raised}
    return Corpus(used, waiting + left_out, held, doubts, facts)
