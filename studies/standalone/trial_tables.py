"""``eigenlips analyze`` on trial tables, outside any study."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from eigenlips.analysis import analyze, read_trials, write_results
from eigenlips.analysis.report.wording import listed
from eigenlips.analysis.settings import AnalysisSettings
from eigenlips.errors import InputError
from eigenlips.files import StrPath
from eigenlips.study.steps.results import summarise


def analyze_tables(
    paths: Sequence[StrPath],
    output: StrPath,
    *,
    columns: Mapping[str, str] | None = None,
    settings: AnalysisSettings | None = None,
) -> str:
    """Write the tables, figures and report of trial tables to the folder `output`."""
    trials = read_trials(*paths, columns=columns)
    try:
        results = analyze(trials, settings)
    except InputError as error:
        named = any(str(path) in str(error) for path in paths)
        raise InputError(f"{'' if named else f'{listed(map(str, paths), 3)}: '}{error}") from None
    write_results(results, output, inputs=[Path(path) for path in paths])
    return summarise(results)
