"""Which of a file's tiers holds the talker's words."""

import re
from dataclasses import dataclass
from itertools import pairwise

from eigenlips.corpus.labels.content import LabelFile, Tier
from eigenlips.corpus.labels.spelling import UNWANTED, count_known, split_words
from eigenlips.corpus.media.containers import name_matches
from eigenlips.errors import InputError
from eigenlips.vocabulary import Vocabulary, fold

_NAMED_FOR_WORDS = re.compile(r"(?i)word|wort|digit|^ort|^mots?$")


@dataclass(frozen=True)
class _Candidate:
    tier: Tier
    words: list[str]
    n_known: int
    """Of its words, those that are the vocabulary's."""
    is_named: bool
    is_word_by_word: bool
    """Whether it has the vocabulary's words, each in an interval of its own."""

    @property
    def rank(self) -> tuple[bool, ...]:
        is_both = self.is_word_by_word and self.is_named
        return is_both, self.is_word_by_word, self.is_named, self.n_known > 0


def choose_tier(file: LabelFile, vocabulary: Vocabulary) -> Tier:
    """Return the tier that has the vocabulary's words one by one, or is named for words.

    Where two tiers or speakers could be meant, ``vocabulary.tiers`` must say which.
    """
    tiers = _as_set(file, vocabulary)
    if len(tiers) > 1:
        candidates = [_candidate(tier, file, vocabulary) for tier in tiers]
        candidates = [candidate for candidate in candidates if candidate.words]
        tiers = [candidate.tier for candidate in _best_and_rivals(candidates)]
    if len(tiers) > 1:
        speakers = {tier.speaker for tier in tiers}
        by_speaker = len(speakers) == len(tiers) and "" not in speakers
        names = [(t.speaker if by_speaker else t.name or t.speaker)[:60] for t in tiers[:6]]
        raise InputError(
            f"{file.path} could have the talker's words under {' and '.join(map(repr, names))}. "
            f'Say which under [vocabulary], as in tiers = {{ "{file.path.stem}" = "{names[0]}" }}, '
            "or remove the others from the file."
        )
    if tiers and tiers[0].fault:
        raise InputError(tiers[0].fault)
    return tiers[0] if tiers else Tier("")


def _as_set(file: LabelFile, vocabulary: Vocabulary) -> list[Tier]:
    """Return the tiers that the settings leave. A name wins over a pattern, as does a later one."""
    settings = vocabulary.tiers or {}
    path = file.path.absolute().with_suffix("").as_posix()
    keys = [key for key in settings if name_matches(path, f"*/{key}")]
    keys = [key for key in keys if not set(key) & set("*?[")] or keys
    if not keys:
        return file.tiers
    wanted = settings[keys[-1]]
    tiers = [tier for tier in file.tiers if fold(wanted) in (fold(tier.name), fold(tier.speaker))]
    speakers = sorted({tier.speaker[:60] for tier in file.tiers if tier.speaker})
    if speakers and not tiers:
        raise InputError(
            f"{file.path} has no tier or speaker {wanted!r}, which tiers under [vocabulary] names. "
            f"Its speakers are {' and '.join(map(repr, speakers[:6]))}. Name one of them there."
        )
    return tiers or file.tiers


def _candidate(tier: Tier, file: LabelFile, vocabulary: Vocabulary) -> _Candidate:
    timed = [split_words(w.text, vocabulary, is_prose=file.is_transcript) for w in tier.intervals]
    untimed = [split_words(text, vocabulary, is_prose=True) for text in tier.untimed]
    # An export may repeat an utterance on the row of each of its words.
    timed = [label for before, label in pairwise([(), *timed]) if len(label) < 2 or label != before]
    words = [word for label in timed + untimed for word in label]
    known = [label for label in timed if count_known(label, vocabulary) or label == (UNWANTED,)]
    is_word_by_word = (
        bool(known)
        and all(len(label) == 1 for label in known)
        and not any(count_known(label, vocabulary) for label in untimed)
    )
    is_named = _NAMED_FOR_WORDS.search(tier.name) is not None
    n_known = count_known(tuple(words), vocabulary)
    return _Candidate(tier, words, n_known, is_named, is_word_by_word)


def _best_and_rivals(candidates: list[_Candidate]) -> list[_Candidate]:
    if not candidates:
        return []
    best = max(candidates, key=lambda candidate: candidate.rank)
    # A speaker's phones are no evidence that the speaker said a letter of the vocabulary.
    with_word_tiers = {candidate.tier.speaker for candidate in candidates if candidate.is_named}
    contenders = []
    for other in candidates:
        may_be_phones = not other.is_named and other.tier.speaker in with_word_tiers
        if other is best or (not may_be_phones and _is_rival(other, best)):
            contenders.append(other)
    return contenders


def _is_rival(other: _Candidate, best: _Candidate) -> bool:
    speakers = {other.tier.speaker, best.tier.speaker}
    if len(speakers) == 2 and "" not in speakers:
        # Where nobody says a word of the vocabulary, the words still must be one person's.
        return other.n_known > 0 or other.rank == best.rank
    if other.rank == best.rank:
        if best.is_word_by_word:
            return _labels(other.tier) != _labels(best.tier)
        return other.words != best.words
    # The best may be a tier of phones or of trial numbers.
    return not best.is_named and (other.is_named or other.n_known > best.n_known)


def _labels(tier: Tier) -> list[tuple[str, float, float]]:
    return [(fold(w.text), w.start, w.end) for w in tier.intervals if w.text.strip()]
