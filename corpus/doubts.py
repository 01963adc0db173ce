"""What a person should look at in an imported clip, what it costs, and what to do about it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from eigenlips.corpus.clips import Clip, Word

MISSED = "The window does not seem to hold a mouth: it missed, or the mouth is covered."

_LISTED = 5
_STRETCHES = {  # by kind: what is wrong in those frames
    "covered": "The mouth is covered",
    "stranger": "Another person, or another shot, is cut in",
    "lost": "The talker's face is not found",
    "damaged": "The picture is damaged",
}


@dataclass(frozen=True)
class Doubt:
    """One reason to look at a recording. ``str(doubt)`` gives its three sentences.

    Attributes
    ----------
    kind : str
        ``missed``, ``covered``, ``stranger``, ``lost``, ``damaged``, ``off_frame``, ``labels``,
        ``outside``, ``vocabulary`` or ``copy``.
    finding : str
        What was noticed, and when.
    cost : str
        Which words are lost, if any.
    advice : str
        What to do.
    holds : bool
        Whether the whole clip is held back until this kind of doubt is accepted for it.
    at : float or None
        The second at which to look, if there is one.
    """

    kind: str
    finding: str
    cost: str
    advice: str
    holds: bool = False
    at: float | None = None

    def __str__(self) -> str:
        return f"{self.finding} {self.cost} {self.advice}"


def find_doubts(clip: Clip, facts: Mapping[str, Any], vocabulary: Collection[str]) -> list[Doubt]:
    """Return the doubts about one clip, the gravest first, from the `facts` of its import."""
    doubts = []
    if facts["missed"]:
        doubts.append(
            Doubt(
                "missed",
                MISSED,
                "If so, every word is lost.",
                "If the window is wrong, mark the mouth. If it is right, accept the recording.",
                holds=True,
            )
        )
    doubts += [
        _about_frames(kind, clip, facts[kind], vocabulary) for kind in _STRETCHES if facts[kind]
    ]
    if facts["off_frame"]:
        doubts.append(
            Doubt(
                "off_frame",
                "The window runs off the frame, whose edge is repeated.",
                "No word is lost.",
                "If the streaks matter, lower [mouth] width, or drop the recording.",
            )
        )
    seconds = len(clip.usable) / clip.fps
    outside = [Word(*word) for word in facts["too_early"]]
    outside += [word for word in clip.words if word.start >= seconds]
    if outside:
        doubts.append(
            Doubt(
                "outside",
                f"Some labels lie outside the picture, which runs from 0 to {seconds:.2f} s.",
                f"Words lost: {list_words(outside)}.",
                "Play the others. If they are mistimed, mend the label file; if not, accept it.",
            )
        )
    if facts["has_labels"] and not any(word.text in vocabulary for word in clip.words):
        if clip.words:
            finding = "None of its words is in the vocabulary."
            advice = "Check [vocabulary] words against its labels."
        else:
            finding, advice = "Its label file has no words.", "Label it, or drop it."
        doubts.append(Doubt("vocabulary", finding, "It gives no token.", advice))
    return doubts


def copy_doubt(original: str) -> Doubt:
    """Return the doubt about a clip that repeats the one named `original`."""
    return Doubt(
        "copy",
        f"It is a copy of {original}.",
        "Its words are not used again, and none is lost.",
        "Remove it, or leave it.",
    )


def why_held(name: str, doubts: Sequence[Doubt]) -> str:
    """Return why a recording is held back, and how to release it."""
    holding = [doubt for doubt in doubts if doubt.holds]
    grave = " ".join([*(f"{doubt.finding} {doubt.cost}" for doubt in holding), holding[0].advice])
    return (
        f"{name} is held back, so none of its words is used yet. {grave} Do that with "
        "`eigenlips review STUDY`; `eigenlips init` makes a study of any folder."
    )


def describe_frames(kind: str, stretches: Sequence[Sequence[int]], fps: float) -> str:
    """Say what is wrong in some stretches of frames, and when they are."""
    times = list_some([f"{start / fps:.2f}–{stop / fps:.2f} s" for start, stop in stretches])
    return f"{_STRETCHES[kind]} at {times}, so those frames are not used."


def _about_frames(
    kind: str, clip: Clip, stretches: Sequence[Sequence[int]], vocabulary: Collection[str]
) -> Doubt:
    lost = []
    for word in clip.words:
        span = clip.span(word.start, word.end)
        touched = any(start < span.stop and span.start < stop for start, stop in stretches)
        if touched and word.text in vocabulary:
            lost.append(word)
    # A talker may come late or leave early. A face that is lost in between was probably hidden.
    midway = any(start > 0 and stop < len(clip.usable) for start, stop in stretches)
    holds = kind in ("covered", "stranger") or (kind == "lost" and midway)
    if holds:
        advice = "If the other frames show the talker's mouth, accept them. If not, drop it."
    elif lost:
        advice = "To get them back, copy the file again from the camera, or record it again."
    else:
        advice = "Nothing need be done."
    cost = (
        f"Words lost: {list_words(lost)}." if lost else "No word of the vocabulary is lost there."
    )
    finding = describe_frames(kind, stretches, clip.fps)
    return Doubt(kind, finding, cost, advice, holds, at=stretches[0][0] / clip.fps)


def list_words(words: Sequence[Word]) -> str:
    """Name the first few of `words` with their times."""
    return list_some([f"“{word.text}” at {word.start:.2f} s" for word in words])


def list_some(texts: list[str]) -> str:
    """Join the first few of `texts`, and count the rest."""
    more = f" and {len(texts) - _LISTED} more" if len(texts) > _LISTED else ""
    return ", ".join(texts[:_LISTED]) + more
