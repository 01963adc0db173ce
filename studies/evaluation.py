"""``eigenlips evaluate``: Lucey's Table 1 and Figures 2 and 3, on any labelled recordings."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from eigenlips.corpus.clips import Clip, Token, find_utterances
from eigenlips.errors import InputError
from eigenlips.files import StrPath
from eigenlips.recognition import protocols
from eigenlips.recognition.comparisons import accuracy_table, mcnemar_table
from eigenlips.recognition.eigencontours import is_tracked
from eigenlips.recognition.lip_tracker import Preset
from eigenlips.recognition.lucey import normalise_images
from eigenlips.recognition.protocols import Example, Fold
from eigenlips.recognition.table1 import ROWS, cross_validate
from eigenlips.recognition.tracking import track_clips
from eigenlips.study.evaluation_report import PAPER, Evaluation, write_figures, write_tables
from eigenlips.study.folder import Study
from eigenlips.study.recordings import open_recordings
from eigenlips.vocabulary import DIGITS, Vocabulary

Words = str | Sequence[str] | None

_BY_TALKER = "leave-one-talker-out"


def evaluate(
    recordings: StrPath,
    output: StrPath,
    *,
    words: Words = None,
    n_folds: int = 5,
    tracker: Preset = "best",
    seed: int = 1,
) -> Evaluation:
    """Compare Lucey's eight feature sets, and write the tables and figures to `output`.

    `recordings` is a file, a folder or a study. `words` is ``"digits"``, ``"all"`` or a list,
    and by default a study's vocabulary or else the digits. `seed` draws the tokens and folds.
    Clips and contours are kept, in the study or in ``output/derivatives``, for the next run.
    """
    recordings, output = Path(recordings), Path(output)
    if n_folds < 2:
        raise InputError(f"n_folds must be 2 or more, but is {n_folds}.")
    study = Study(recordings) if (recordings / "study.toml").is_file() else None
    vocabulary = _vocabulary(words, study)
    kept = output / "derivatives"
    notes: list[str] = []
    with open_recordings(recordings, vocabulary=vocabulary, store=kept / "clips") as corpus:
        notes += [f"Left out: {recording.reason}" for recording in corpus.left_out]
        tokens = _tokens(recordings, corpus.clips, None if words == "all" else vocabulary, notes)
        found = _examples(tokens, study.contours if study else kept / "contours", tracker, notes)
        examples = _testable(recordings, list(found), notes)
        plans = _plan(examples, n_folds, seed, notes)
        result = _run(plans, notes, synthetic=tokens[0].clip.synthetic)
        write_figures(output, plans[PAPER][0], found, synthetic=result.synthetic)
    write_tables(output, result)
    return result


def _vocabulary(words: Words, study: Study | None) -> Vocabulary:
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
    if len({clip.synthetic for clip in clips}) > 1:
        drawn = next(clip for clip in clips if clip.synthetic)
        raise InputError(
            f"{source} holds both people and the synthetic talker ({drawn.name}, for one), who "
            "are never pooled. Put them in separate folders."
        )
    labelled = {word.text for clip in clips for word in clip.words} - {"?"}
    wanted = labelled if vocabulary is None else set(vocabulary.words)
    tokens = [token for said in find_utterances(clips) for token in said.tokens(wanted)]
    if len(wanted & labelled) < 2:
        raise InputError(
            f"{source} has labels for fewer than two of the words to be told apart. Its labels "
            f"hold: {' '.join(sorted(labelled)[:60]) or 'nothing'}. Choose words with --words."
        )
    if wanted - labelled:
        notes.append(f"No label names: {' '.join(sorted(wanted - labelled))}.")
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


def _testable(source: Path, examples: list[Example], notes: list[str]) -> list[Example]:
    repeated = protocols.repeated_words(examples)
    if len(repeated) < 2:
        raise InputError(
            f"{source} has {len(examples)} usable token(s), and fewer than two words come in two "
            "utterances or more: one to train on and one to test. Give a folder with more "
            f"recordings; the paper has {protocols.PAPER_TOKENS} of each word. "
            + " ".join(notes[-3:])
        )
    if once := {example.word for example in examples} - repeated:
        notes.append(f"Left out, as said in one utterance only: {' '.join(sorted(once))}.")
    return [example for example in examples if example.word in repeated]


def _plan(
    examples: list[Example], n_folds: int, seed: int, notes: list[str]
) -> dict[str, list[Fold]]:
    """Return each protocol's folds. The paper's are for each talker apart, as its models are."""
    vocabulary = {example.word for example in examples}
    talkers = protocols.grouped(examples, lambda example: example.talker)
    short = [t for t, own in talkers.items() if protocols.repeated_words(own) != vocabulary]
    groups = [own for talker, own in talkers.items() if talker not in short] or [examples]
    if short:
        fate = "all talkers are pooled in" if len(short) == len(talkers) else "are left out of"
        notes.append(
            f"These talkers do not say every word twice, and {fate} the paper's protocol: "
            f"{', '.join(talker or '(top folder)' for talker in short)}."
        )
    counts = [
        len(tokens)
        for own in groups
        for tokens in protocols.grouped(own, lambda example: example.word).values()
    ]
    if min(counts) < protocols.PAPER_TOKENS:
        notes.append(
            f"The paper has {protocols.PAPER_TOKENS} tokens of each word, and the rarest word "
            f"here has {min(counts)}. Expect lower accuracies."
        )
    folds = protocols.k_fold(examples, n_folds, seed=seed)
    plans = {
        PAPER: [fold for own in groups for fold in protocols.leave_one_out(own, seed=seed)],
        f"{len(folds)}-fold": folds,
    }
    if len(talkers) > 1:
        plans[_BY_TALKER] = protocols.leave_one_talker_out(examples)
    return plans


def _run(plans: dict[str, list[Fold]], notes: list[str], *, synthetic: bool) -> Evaluation:
    answers, accuracy, tests = {}, {}, {}
    for name, folds in plans.items():
        answers[name] = cross_validate(folds, title=f"Testing: {name}")
        unit = "talker" if name == _BY_TALKER else "item"
        printed = [row.printed for row in ROWS]
        accuracy[name] = accuracy_table(answers[name], unit).assign(paper_accuracy=printed)
        tests[name] = mcnemar_table(answers[name])
    return Evaluation(_stack(accuracy), _stack(tests), _stack(answers), tuple(notes), synthetic)


def _stack(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["protocol"]).reset_index("protocol").reset_index(drop=True)
