"""A table's targets and responses, spelled out as words."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from eigenlips.analysis.trials.answers.logs import as_typed
from eigenlips.analysis.trials.answers.numerals import check_numerals, pad_responses, pad_targets
from eigenlips.analysis.trials.answers.words import GAP, Speller, bare, tokens
from eigenlips.analysis.trials.cells import holds, missing_values, present, respell
from eigenlips.analysis.trials.flags import is_empty
from eigenlips.analysis.trials.options import Options, RowError, describe_row, question
from eigenlips.errors import InputError
from eigenlips.vocabulary import DIGITS, Vocabulary, fold, number_spellings

MAX_WORDS = 50  # in one target

_NUMERALS = [str(number) for number in range(100)]
_LETTER_BY_DIGIT = re.compile(r"[^\W0-9_][0-9]|[0-9][^\W0-9_]")
_INNER_CAPITAL = re.compile(r"[a-z][A-Z]")


def spell_answers(table: pd.DataFrame, options: Options, vocabulary: Vocabulary) -> pd.DataFrame:
    """Return the table with its targets and responses as words, or ask how to read them.

    The targets are read first. Their words, and the vocabulary's, then say how a response is cut.
    """
    numerals = options["numerals"]
    as_written = options.spellings("target") == "distinct"
    spellings = vocabulary.spellings
    if numerals == "whole" and vocabulary.words == DIGITS:
        spellings = number_spellings(_NUMERALS)

    table = table.assign(target=respell(table["target"], as_typed))
    check_numerals(table, options, vocabulary)
    if options.spellings("target") is None:
        _check_spellings(table, spellings)
    if numerals == "padded":
        table = table.assign(target=pad_targets(table))
    speller = Speller(spellings, numerals == "whole", as_written, joined_words=numerals == "digits")
    spelled = table.assign(target=respell(table["target"], speller.spell))
    _check_targets(table, spelled["target"])
    if numerals == "padded":
        spelled = spelled.assign(response=pad_responses(spelled))

    said = words_of(spelled["target"])
    spellings = spellings | number_spellings(said) | {word: word for word in said}
    several = holds(spelled["target"], lambda target: " " in target).any()
    joined = bool(several) and not any(map(_LETTER_BY_DIGIT.search, said))
    letters = {word for word in said if word not in DIGITS}
    speller = Speller(
        spellings,
        numerals == "whole",
        as_written,
        joined_words=joined,
        joined_letters=joined and {len(word) for word in letters} == {1},
    )
    cells = present(table["response"])
    missing = missing_values(cells, spellings).difference(spellings)
    missing.update(cell for cell in filter(is_empty, cells) if fold(cell) not in spellings)
    responses = respell(
        spelled["response"], lambda cell: "" if cell in missing else speller.spell(as_typed(cell))
    )
    return spelled.assign(response=responses)


def words_of(column: pd.Series) -> set[str]:
    """Return the different words in a column that has been spelled out."""
    return set(" ".join(present(column)).split())


def _check_spellings(table: pd.DataFrame, known: Collection[str]) -> None:
    """Ask whether case and punctuation count, if words of the targets differ in nothing else."""
    written: dict[str, tuple[str, str]] = {}  # a word, and a target with it, by the word's key
    for target in present(table["target"]):
        if all(word in known for word in target.split()):
            continue
        words = tokens(target)
        if len(words) > 1:  # a sentence's first capital and its punctuation say nothing
            words = [bare(word) for word in words]
            if words[0].istitle():
                words = words[1:]
        for word in words:
            key = bare(fold(word))
            if key not in known and written.setdefault(key, (word, target))[0] != word:
                raise _ask(table, table["target"] == target, word, written[key][0])
    # A capital inside a word is no typist's habit, so a response without it may be another word.
    marked = {key: word for key, (word, _) in written.items() if _INNER_CAPITAL.search(word)}
    for response in present(table["response"]) if marked else ():
        for word in map(bare, tokens(response)):
            if marked.get(fold(word), word) != word:
                raise _ask(table, table["response"] == response, word, marked[fold(word)])


def _ask(table: pd.DataFrame, rows: pd.Series, word: str, other: str) -> InputError:
    return question(
        f"{describe_row(table, rows.to_numpy())} has {word!r}, and a target has {other!r}.",
        [
            ("distinct", "target", "Letter case and punctuation tell words apart, as in SAMPA."),
            ("same", "target", "They are one word."),
        ],
    )


def _check_targets(table: pd.DataFrame, spelled: pd.Series) -> None:
    if (long := holds(spelled, lambda target: target.count(" ") >= MAX_WORDS)).any():
        raise RowError(
            f"{describe_row(table, long)} has a target of more words than the limit, {MAX_WORDS}. "
            "Check that the column holds the words that were said."
        )
    wordless = holds(spelled, lambda target: not target or GAP in target.split())
    if np.any(wordless):
        raise RowError(
            f"{describe_row(table, wordless)} has a target with punctuation in place of a word. "
            "Write the word in letters, or remove the row."
        )
