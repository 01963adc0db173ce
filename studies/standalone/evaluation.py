"""``eigenlips evaluate``: Lucey's Table 1 and Figures 2 and 3, on any labelled recordings."""

from pathlib import Path

import pandas as pd

from eigenlips.errors import InputError
from eigenlips.files import StrPath
from eigenlips.recognition.lucey import protocols
from eigenlips.recognition.lucey.comparisons import accuracy_table, mcnemar_table
from eigenlips.recognition.lucey.protocols import Example, Fold
from eigenlips.recognition.lucey.table1 import ROWS, cross_validate
from eigenlips.recognition.tracking.tracker import Preset
from eigenlips.study.standalone.evaluation_report import (
    PAPER,
    Evaluation,
    write_figures,
    write_tables,
)
from eigenlips.study.standalone.examples import Words, load_examples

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
    Clips and contours are kept, in the study or in ``output/cache``, for the next run.
    """
    output = Path(output)
    if n_folds < 2:
        raise InputError(f"n_folds must be 2 or more, but is {n_folds}.")
    tokens, notes = load_examples(recordings, output / "cache", words=words, tracker=tracker)
    synthetic = any(token.clip.synthetic for token in tokens.values())
    plans = _plan(list(tokens), n_folds, seed, notes)
    result = _run(plans, notes, synthetic=synthetic)
    write_figures(output, plans[PAPER][0], tokens, synthetic=synthetic)
    write_tables(output, result)
    return result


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
            f"here has {min(counts)}{' from one talker' * (len(groups) > 1)}. "
            "Expect lower accuracies."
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
