"""A table's targets and responses, spelled out as words."""

import re
from collections.abc import Collection

from eigenlips.analysis.trials.answers.logs import as_typed, without_shifted_symbols
from eigenlips.analysis.trials.answers.numerals import (
    are_decimals,
    check_numerals,
    padded_responses,
    padded_targets,
    plain_decimal,
)
from eigenlips.analysis.trials.answers.words import GAP, Speller, bare, tokens
from eigenlips.analysis.trials.cells import Cells, is_empty, is_numeral, missing_values
from eigenlips.analysis.trials.rows import Rows
from eigenlips.vocabulary import DIGITS, Vocabulary, fold, is_phonetic, number_spellings

MAX_WORDS = 50  # in one target

_NUMERALS = [str(number) for number in range(100)]
_DECIMAL_COMMA = re.compile(r"[0-9]+,0+")
_SPACED_QUESTION = re.compile(r"(?<=[^\W0-9_])\s\?$")  # as French ends a sentence
_LETTER_BY_DIGIT = re.compile(r"[^\W0-9_][0-9]|[0-9][^\W0-9_]")


def spell_answers(rows: Rows, vocabulary: Vocabulary) -> None:
    """Turn the targets and responses into words, or ask how to read them.

    The targets are read first. Their words, and the vocabulary's, then say how a response is cut.
    """
    numerals, case = rows.options.get("numerals"), rows.options.get("spellings:target")
    whole, as_written = numerals == "whole", case == "distinct"
    spellings = vocabulary.spellings
    if whole and vocabulary.words == DIGITS:
        spellings = number_spellings(_NUMERALS)

    for column in ("target", "response"):
        rows[column] = without_shifted_symbols(_without_decimal_commas(rows[column]))
    rows["target"] = rows["target"].map(lambda cell: _SPACED_QUESTION.sub("", as_typed(cell)))
    check_numerals(rows, vocabulary)
    if whole and are_decimals(rows["target"]):
        spellings = _keep_decimals_whole(rows) | spellings
    if case is None:
        _check_spellings(rows, spellings)
    targets = padded_targets(rows) if numerals == "padded" else rows["target"]
    long_vowels = any(target.endswith(":") for target in targets.texts)  # as no sentence does
    speller = Speller(spellings, whole, as_written, numerals == "digits", long_vowels=long_vowels)
    rows["target"] = targets.map(speller.spell)
    _check_targets(rows)

    said = distinct_words(rows["target"])
    spellings = spellings | number_spellings(said) | {word: word for word in said}
    several = any(" " in target for target in rows["target"].texts)
    joined = several and not any(map(_LETTER_BY_DIGIT.search, said))
    are_letters = {len(word) for word in said if word not in DIGITS} == {1}
    speller = Speller(spellings, whole, as_written, joined, joined and are_letters, long_vowels)
    cells = padded_responses(rows, rows["response"]) if numerals == "padded" else rows["response"]
    missing = missing_values(cells.texts, spellings).difference(spellings)
    missing.update(cell for cell in filter(is_empty, cells.texts) if fold(cell) not in spellings)
    rows["response"] = cells.map(
        lambda cell: "" if cell in missing else speller.spell(as_typed(cell))
    )
    if any(is_numeral(word) and len(word) > 1 for word in said):
        rows.options["numerals"] = "whole"  # so that the table reads back with no vocabulary


def distinct_words(cells: Cells) -> set[str]:
    """Return the different words in a column that has been spelled out."""
    return set(" ".join(cells.texts).split())


def _keep_decimals_whole(rows: Rows) -> dict[str, str]:
    """Write each decimal in one way, and return them as spellings, which are never cut up."""
    rows["target"] = rows["target"].map(plain_decimal)
    rows["response"] = rows["response"].map(lambda cell: plain_decimal(as_typed(cell)))
    texts = [*rows["target"].texts, *rows["response"].texts]
    return {text: text for text in texts if re.fullmatch(r"[0-9]+\.[0-9]+", text)}


def _without_decimal_commas(cells: Cells) -> Cells:
    """Read ``317,0`` as ``317`` if every cell is so. Among others, it may be four digits."""
    if all(is_empty(text) or _DECIMAL_COMMA.fullmatch(text) for text in cells.texts):
        return cells.map(lambda text: text.partition(",")[0])
    return cells


def _check_spellings(rows: Rows, known: Collection[str]) -> None:
    """Ask whether case and punctuation count, where words differ in nothing else.

    They may among single words or syllables, and in a word such as aSa. In a sentence, any other
    capital is only spelling.
    """
    targets = [text for text in rows["target"].texts if not set(text.split()).issubset(known)]
    words = {word for target in targets for word in tokens(target)}
    are_short = all(len(word) <= 3 for word in words)
    if any(len(tokens(target)) > 1 for target in targets):
        words = set(map(bare, words))
        phonetic = {fold(word) for word in words if are_short or is_phonetic(word)}
        words = {word for word in words if fold(word) in phonetic}
    written: dict[str, str] = {}
    for word in sorted(words):
        if (key := bare(fold(word))) not in known and written.setdefault(key, word) != word:
            _ask(rows, "target", word, written[key])
    # A capital that only some syllables have is no typist's habit, and nor is one inside a word.
    are_mixed = are_short and any(map(str.islower, words))
    marked = {
        key: word
        for key, word in written.items()
        if is_phonetic(word) or (are_mixed and word != word.lower())
    }
    for response in rows["response"].texts if marked else ():
        for word in map(bare, tokens(response)):
            if marked.get(fold(word), word) != word:
                _ask(rows, "response", word, marked[fold(word)])


def _ask(rows: Rows, column: str, word: str, other: str) -> None:
    raise rows.error(
        rows[column].holds(lambda text: word in (*tokens(text), *map(bare, tokens(text)))),
        f"has {word!r}, and a target has {other!r}.",
        ("distinct", "target", "Letter case and punctuation tell words apart, as in SAMPA."),
        ("same", "target", "They are one word."),
    )


def _check_targets(rows: Rows) -> None:
    if (long := rows["target"].holds(lambda target: target.count(" ") >= MAX_WORDS)).any():
        raise rows.error(
            long,
            f"has a target of more words than the limit, {MAX_WORDS}. Check that the column holds "
            "the words that were said.",
        )
    if (wordless := rows["target"].holds(lambda target: not target or GAP in target.split())).any():
        raise rows.error(
            wordless,
            "has a target with punctuation in place of a word. Write the word in letters, or "
            "remove the row.",
        )
