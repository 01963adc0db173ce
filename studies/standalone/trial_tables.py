"""``eigenlips analyze`` on trial tables, outside any study."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from eigenlips.analysis import analyze, read_trials, write_results
from eigenlips.analysis.report.wording import listed
from eigenlips.analysis.settings import AnalysisSettings
from eigenlips.analysis.trials.options import RowError
from eigenlips.arguments import as_paths
from eigenlips.errors import InputError
from eigenlips.storage.files import StrPath, read_text
from eigenlips.storage.tables import read_table
from eigenlips.study.destinations import check_destination
from eigenlips.study.folder import Study, names_a_study
from eigenlips.study.steps.results import summarise
from eigenlips.vocabulary import Vocabulary, fold


def analyze_tables(
    paths: Sequence[StrPath] | StrPath,
    output: StrPath,
    *,
    settings: AnalysisSettings | None = None,
    vocabulary: Vocabulary | None = None,
    **options: Any,
) -> str:
    """Write the tables, figures and report of trial tables.

    Parameters
    ----------
    paths : path or sequence of paths
        CSV, TSV or ``.xlsx`` files, which are read as one table.
    output : path
        The folder to write.
    settings : AnalysisSettings, optional
        The margin, the contrasts and so on.
    vocabulary : Vocabulary, optional
        The words and their other spellings.
    **options
        Those of `eigenlips.analysis.read_trials`, such as ``columns``, ``where`` and ``scoring``.

    Returns
    -------
    str
        A line on what was analysed.
    """
    files = as_paths("paths", paths)
    check_destination(output)
    trials = read_trials(*files, **options)
    try:
        results = analyze(trials, settings, vocabulary=vocabulary)
    except RowError:
        raise
    except InputError as error:
        raise InputError(f"{listed(map(str, files), 3)}: {error}") from None
    write_results(results, output, inputs=files)
    return summarise(results)


def read_vocabulary(given: str) -> Vocabulary:
    """Read ``--vocabulary``: words such as ``null=0,eins=1``, a text file of them, or a study."""
    if "," not in given:
        path = Path(given)
        if names_a_study(path):
            return Study(path).settings.vocabulary
        if not path.is_file():
            raise InputError(
                f"--vocabulary is {given!r}, which is no file. Give a file, a study, or words "
                "with commas between them."
            )
        given = read_text(path)
    given = re.sub(" *= *", "=", given)
    entries = [entry.split("=") for entry in re.findall(r"[^\s,;]+", given)]
    try:
        return Vocabulary(
            words=tuple(word for word, *_ in entries),
            aliases={alias: word for word, *aliases in entries for alias in aliases},
        )
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise InputError(f"--vocabulary cannot be used: {cause}.") from None


def read_features(path: StrPath) -> dict[str, dict[str, tuple[str, ...]]]:
    """Read ``--features``: a row for each word, with its class in a column for each feature."""
    table = read_table(path, ["word"], aliases=dict.fromkeys(("target", "consonant"), "word"))
    if len(table.columns) < 2:
        raise InputError(f"{path} has no feature. Add a column for each, beside word.")
    return {
        feature: {kind: tuple(words) for kind, words in table["word"].groupby(kinds) if kind}
        for feature, kinds in table.drop(columns="word").map(fold).items()
    }
