"""What the contact sheet says of each recording. An import stores it beside the clips."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from eigenlips.corpus.clips import Clip, Word
from eigenlips.corpus.importing import Corpus
from eigenlips.corpus.media.containers import talker_of
from eigenlips.corpus.media.sources import evenly
from eigenlips.corpus.mouth.covering import stretches
from eigenlips.corpus.store import describe_clip
from eigenlips.storage import files

FILE = "cards.json"
"""Their file in the store."""

_KIND, _VERSION = "contact-sheet", 1
_CROPS = 8

State = Literal["held", "failed", "used", "dropped"]


@dataclass
class Card:
    """One recording, in values that JSON holds.

    Attributes
    ----------
    name, talker : str
    state : {"held", "failed", "used", "dropped"}
    reason : str
        Why it is not used.
    file : str
        The recording's checksum.
    mark : dict
        The marks with which it was imported.
    has_place : bool
        Whether the settings say where its mouth is.
    size : list of int
        The frame's width and height. Empty if the video was not decoded.
    corners : list of [x, y]
        The window's, in the frame that the sheet shows.
    way : str
        How the window was found.
    doubts : list of dict
        The fields of each `Doubt`.
    clip : dict or None
        As `describe_clip` gives it, with the words.
    seconds : float
    shown : list of int
        The words, by number, whose crops are shown.
    gaps : list of [start, end]
        The seconds whose frames are not used.
    movement, loudness : str
        Traces, as `encode_trace` writes them. The loudness is None until `listen` has heard it.
    """

    name: str
    talker: str
    state: State
    reason: str = ""
    file: str = ""
    mark: dict[str, Any] = field(default_factory=dict)
    has_place: bool = False
    size: list[int] = field(default_factory=list)
    corners: list[list[float]] = field(default_factory=list)
    way: str = ""
    doubts: list[dict[str, Any]] = field(default_factory=list)
    clip: dict[str, Any] | None = None
    seconds: float = 0
    shown: list[int] = field(default_factory=list)
    gaps: list[list[float]] = field(default_factory=list)
    movement: str = ""
    loudness: str | None = None

    @property
    def words(self) -> list[Word]:
        """The clip's words."""
        return [Word(*word) for word in self.clip["words"]] if self.clip else []


def make_cards(corpus: Corpus, vocabulary: Collection[str]) -> list[Card]:
    """Return a card for every recording."""
    clips = {clip.name: clip for clip in (*corpus.clips, *corpus.held)}
    cards = []
    for left in corpus.left_out:
        state: State = "failed"
        if left.name in clips:
            state = "held"
        elif corpus.facts.get(left.name, {}).get("dropped"):
            state = "dropped"
        cards.append(Card(left.name, talker_of(left.name), state, left.reason))
    cards += [Card(clip.name, clip.talker, "used") for clip in corpus.clips]
    for card in cards:
        facts = corpus.facts.get(card.name, {})
        for key in ("file", "mark", "has_place", "size", "corners", "way"):
            setattr(card, key, facts.get(key, getattr(card, key)))
        card.doubts = [vars(doubt) for doubt in corpus.doubts.get(card.name, [])]
        if clip := clips.get(card.name):
            card.clip = describe_clip(clip)
            card.seconds = len(clip.usable) / clip.fps
            card.shown = _words_to_show(clip, vocabulary)
            if not clip.usable.all():
                card.gaps = [[a / clip.fps, b / clip.fps] for a, b in stretches(~clip.usable)]
            card.movement = facts["movement"]
    return in_order(cards)


def in_order(cards: Sequence[Card]) -> list[Card]:
    """Sort cards so that those that need a look come first."""

    def rank(card: Card) -> tuple[int, bool, str]:
        accepted = card.mark.get("accepted", ())
        is_settled = all(doubt["kind"] in accepted for doubt in card.doubts)
        return ("held", "failed", "used", "dropped").index(card.state), is_settled, card.name

    return sorted(cards, key=rank)


def save_cards(store: Path, cards: Sequence[Card]) -> None:
    """Store the cards beside the clips."""
    files.save_json(store / FILE, _KIND, _VERSION, {"cards": list(map(vars, cards))}, compact=True)


def load_cards(store: Path) -> list[Card]:
    """Return the cards of the last import into a store."""
    return [Card(**card) for card in files.load_json(store / FILE, _KIND, _VERSION)["cards"]]


def _words_to_show(clip: Clip, vocabulary: Collection[str]) -> list[int]:
    """Choose words from all through the clip. The vocabulary's come before all others."""
    known = [n for n, word in enumerate(clip.words) if word.text in vocabulary]
    others = [n for n, word in enumerate(clip.words) if word.text not in vocabulary]
    shown = [known[n] for n in evenly(len(known), _CROPS)]
    shown += [others[n] for n in evenly(len(others), _CROPS - len(shown))]
    return sorted(shown)
