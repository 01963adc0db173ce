"""Reading imported clips: naming the words whose times are given, or finding them."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from eigenlips import parallel
from eigenlips.corpus.clips import Clip, Word
from eigenlips.numerics.seeds import stream
from eigenlips.recognition.lipreader.recogniser import Recogniser
from eigenlips.recognition.lipreader.slots import Slots
from eigenlips.recognition.lipreader.takes import Take

_BATCH = 3000  # frames a task
_ENOUGH_TO_MEET = 400  # takes from one talker's folder

log = logging.getLogger(__name__)


def transcribe_clips(
    recogniser: Recogniser, clips: Sequence[Clip], *, slots: Slots | None = None
) -> list[list[Word]]:
    """Read the words of each clip, after adapting to any new talkers among them.

    Parameters
    ----------
    recogniser : Recogniser
        Trained on clips that were cropped as these are.
    clips : sequence of Clip
        Where a clip has words, their times are kept and their text is ignored. Otherwise its
        words are found.
    slots : sequence of collections of str, optional
        The words that may come at each position of a sentence.

    Returns
    -------
    list of list of Word
        A word in which no frame shows a mouth has no text.
    """
    words = [take for clip in clips for take in _visible_words(clip).values()]
    wholes = [Take.of(clip) for clip in clips if not clip.words]
    recogniser = recogniser.meet(_sample(words), isolated=True)
    recogniser = recogniser.meet(_sample(wholes), isolated=False)

    work = partial(_transcribe_batch, recogniser, slots)
    done = parallel.each(work, _batches(clips), title="Reading lips", threads=True)
    return [words for batch in done for words in batch]


def known_clips(recogniser: Recogniser, clips: Sequence[Clip]) -> list[Clip]:
    """Return the clips that look like those from which a `recogniser` learned."""
    done = parallel.each(partial(_known_in_batch, recogniser), _batches(clips), threads=True)
    return [clip for batch in done for clip in batch]


def _known_in_batch(recogniser: Recogniser, clips: Sequence[Clip]) -> list[Clip]:
    return [clip for clip in clips if recogniser.knows(Take.of(clip))]


def _sample(takes: Sequence[Take]) -> list[Take]:
    by_talker = defaultdict(list)
    for number in stream(0, "takes to meet").permutation(len(takes)):
        by_talker[takes[number].talker].append(takes[number])
    return [take for own in by_talker.values() for take in own[:_ENOUGH_TO_MEET]]


def _batches(clips: Sequence[Clip]) -> list[list[Clip]]:
    """Gather short clips, so that they are read together. A long one is read alone."""
    batches: list[list[Clip]] = []
    room = 0
    for clip in clips:
        if len(clip.usable) > room:
            batches.append([])
            room = _BATCH
        batches[-1].append(clip)
        room -= len(clip.usable)
    return batches


def _transcribe_batch(
    recogniser: Recogniser, slots: Slots | None, clips: Sequence[Clip]
) -> list[list[Word]]:
    named = iter(_name(recogniser, [clip for clip in clips if clip.words], slots))
    found = iter(_find(recogniser, [clip for clip in clips if not clip.words], slots))
    return [next(named if clip.words else found) for clip in clips]


def _name(recogniser: Recogniser, clips: Sequence[Clip], slots: Slots | None) -> list[list[Word]]:
    """Name each labelled word from its own frames alone."""
    said = [[replace(word, text="") for word in clip.words] for clip in clips]
    places, takes, choices = [], [], []
    for clip, words in zip(clips, said, strict=True):
        own_slots = _fitting_slots(clip, slots) or [recogniser.words]
        for number, take in _visible_words(clip).items():
            places.append((words, number))
            takes.append(take)
            choices.append(own_slots[number % len(own_slots)])
    if takes:
        for (words, number), text in zip(places, recogniser.name(takes, choices), strict=True):
            words[number] = replace(words[number], text=text)
    return said


def _fitting_slots(clip: Clip, slots: Slots | None) -> Slots | None:
    """Return the `slots`, unless the clip's words make no whole number of sentences."""
    if slots and len(clip.words) % len(slots):
        log.warning(
            "%s has %d words, and a sentence of the grammar has %d, so the grammar is not used.",
            clip.source.name,
            len(clip.words),
            len(slots),
        )
        return None
    return slots


def _visible_words(clip: Clip) -> dict[int, Take]:
    """Return a take of each labelled word that shows a mouth, by the word's number."""
    return {
        number: Take.of(clip, [replace(word, text="")], clip.span(word.start, word.end))
        for number, word in enumerate(clip.words)
        if _shows_mouth(clip, word)
    }


def _find(recogniser: Recogniser, clips: Sequence[Clip], slots: Slots | None) -> list[list[Word]]:
    found = recogniser.read([Take.of(clip) for clip in clips], slots, repeat=True)
    return [
        [word if _shows_mouth(clip, word) else replace(word, text="") for word in words]
        for clip, words in zip(clips, found, strict=True)
    ]


def _shows_mouth(clip: Clip, word: Word) -> bool:
    return bool(clip.usable[clip.span(word.start, word.end)].any())
