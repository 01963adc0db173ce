"""From recordings to the tokens that Lucey's system is evaluated on, with their contours."""

from collections.abc import Sequence
from pathlib import Path

from eigenlips.corpus.clips import PAUSE, Clip, Token, find_utterances
from eigenlips.errors import InputError
from eigenlips.files import StrPath
from eigenlips.recognition.lucey.eigencontours import is_tracked
from eigenlips.recognition.lucey.features import normalise_images
from eigenlips.recognition.lucey.protocols import PAPER_TOKENS, Example, repeated_words
from eigenlips.recognition.tracking.clips import track_clips
from eigenlips.recognition.tracking.tracker import Preset
from eigenlips.study.folder import Study, study_at
from eigenlips.study.standalone.recordings import open_recordings
from eigenlips.study.steps.importing import check_one_kind
from eigenlips.vocabulary import DIGITS, Vocabulary

Words = str | Sequence[str] | None


def load_examples(
    recordings: StrPath, cache: StrPath, *, words: Words = None, tracker: Preset = "best"
) -> tuple[dict[Example, Token], list[str]]:
    """Import and track a file, a folder or a study, keeping the work in the study or in `cache`.

    Returns an example of each usable token of `words`, and notes on what was left out.
    """
    recordings, cache = Path(recordings), Path(cache)
    study = study_at(recordings)
    vocabulary = choose_vocabulary(words, study)
    with open_recordings(recordings, vocabulary=vocabulary, store=cache / "clips") as corpus:
        notes = [f"Left out: {recording.reason}" for recording in corpus.left_out]
        tokens = _tokens(recordings, corpus.clips, None if words == "all" else vocabulary, notes)
        store = study.contours if study else cache / "contours"
        examples = _examples(tokens, store, tracker, notes)
    return _testable(recordings, examples, notes), notes


def choose_vocabulary(words: Words, study: Study | None) -> Vocabulary:
    usual = study.settings.vocabulary if study else Vocabulary()
    if words is None or words == "all":
        return usual
    listed = words.replace(",", " ").split() if isinstance(words, str) else words
    try:
        chosen = DIGITS if words == "digits" else tuple(map(usual.spell, listed))
        return Vocabulary(words=chosen)
    except ValueError:
        raise InputError(
            f"words is {words!r}. Give digits, all, or two or more different words, such as "
            "red,green,blue."
        ) from None


def _tokens(
    source: Path, clips: list[Clip], vocabulary: Vocabulary | None, notes: list[str]
) -> list[Token]:
    """Return the usable tokens of the `vocabulary`'s words, or of every named word."""
    check_one_kind(clips, source)
    labelled = {word.text for clip in clips for word in clip.words} - {"?"}
    wanted = labelled if vocabulary is None else set(vocabulary.words)
    tokens = [token for said in find_utterances(clips) for token in said.tokens(wanted)]
    if len(wanted & labelled) < 2:
        raise InputError(
            f"{source} has labels for fewer than two of the words to be told apart. Its labels "
            f"hold: {' '.join(sorted(labelled)[:60]) or 'nothing'}. Choose words with --words."
        )
    if wanted - labelled:
        notes.append(f"Not in any label: {' '.join(sorted(wanted - labelled))}.")
    if lost := sum(word.text in wanted for clip in clips for word in clip.words) - len(tokens):
        notes.append(f"Left out {lost} token(s) with a damaged frame or no mouth.")
    return tokens


def _examples(
    tokens: list[Token], store: Path, tracker: Preset, notes: list[str]
) -> dict[Example, Token]:
    clips = dict.fromkeys(token.clip for token in tokens)
    contours = track_clips(clips, store, tokens=tokens, preset=tracker)
    examples = {}
    for token in tokens:
        lips = contours[token.clip.name][token.span].copy()
        if is_tracked(lips).any():
            images = normalise_images([token.frames])
            example = Example(token.word.text, token.utterance, token.clip.talker, images, lips)
            examples[example] = token
    if lost := len(tokens) - len(examples):
        notes.append(f"Left out {lost} token(s), from every row, where no lips were tracked.")
    return examples


def _testable(
    source: Path, examples: dict[Example, Token], notes: list[str]
) -> dict[Example, Token]:
    repeated = repeated_words(examples)
    if len(repeated) < 2:
        raise InputError(
            f"{source} has {len(examples)} usable token(s), and fewer than two words come in two "
            "utterances or more: one to train on and one to test. (Words less than "
            f"{PAUSE:g} s apart are one utterance.) Give more recordings; the paper has "
            f"{PAPER_TOKENS} of each word. " + " ".join(notes[-3:])
        )
    if once := {example.word for example in examples} - repeated:
        notes.append(f"Left out, as said in one utterance only: {' '.join(sorted(once))}.")
    return {example: token for example, token in examples.items() if example.word in repeated}
