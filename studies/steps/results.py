"""The `analyze` step: the statistics and the report of a study."""

import logging
from pathlib import Path
from typing import Any

import pandas as pd

from eigenlips.analysis import Background, Results, analyze, write_results
from eigenlips.analysis.measures.tracks import describe_tracks
from eigenlips.analysis.report.wording import counted, label, listed
from eigenlips.analysis.settings import AnalysisSettings
from eigenlips.analysis.trials.caveats import without_errors
from eigenlips.analysis.trials.flags import says
from eigenlips.analysis.trials.selection import ADDED
from eigenlips.arguments import as_path
from eigenlips.errors import InputError
from eigenlips.storage.files import StrPath, inside
from eigenlips.storage.tables import read_table
from eigenlips.study.coder_index import variance_curve
from eigenlips.study.destinations import check_destination
from eigenlips.study.folder import Study, as_study
from eigenlips.study.pipeline.running import locked, run_step
from eigenlips.study.pipeline.stamps import is_current, why_outdated
from eigenlips.study.records.seen import read_unedited
from eigenlips.study.records.subjects import id_key
from eigenlips.study.steps.methods import describe_methods
from eigenlips.study.steps.trials import study_trials

log = logging.getLogger(__name__)


def analyze_study(
    study: Study | StrPath, *tables: StrPath, output: StrPath | None = None, **options: Any
) -> str:
    """Write the tables, figures and report of a study.

    Parameters
    ----------
    study : Study or path
        The study, or its folder.
    *tables : path
        More trials of its stimuli, for this analysis alone. Each row needs a ``subject``, a
        ``response``, and the ``stim_file`` or else the ``condition`` and ``item``.
    output : path, optional
        A folder to write, in place of the study's ``results``.
    **options
        Those of `eigenlips.analysis.read_trials`, for the tables.

    Returns
    -------
    str
        What was analysed.
    """
    study = as_study(study)
    with locked(study):
        if output is None or as_path("output", output).resolve() == study.results.resolve():
            return write_study_results(study, load_results(study, *tables, **options))
        check_destination(output, study)
        results = load_results(study, *tables, **options)
        write_results(results, output, inputs=tables)
        return summarise(results)


def update_results(study: Study) -> Results:
    """Return the study's results, and write them if those in its folder are out of date."""
    with locked(study):
        results = load_results(study)
        if why_outdated(study, "analyze"):
            run_step(study, "analyze", results=results)
        return results


def write_study_results(study: Study, results: Results | None = None) -> str:
    """Replace the study's own results. A caller that has the `results` may give them."""
    results = results or load_results(study)
    if not results.tables["trials"][ADDED].any() and _has_added_trials(
        study.results / "trials.csv"
    ):
        log.warning(
            "The last results had trials from further tables, and these have none. To add them "
            "again, run `eigenlips analyze STUDY TABLE`."
        )
    write_results(results, study.results, overwrite=True)
    return summarise(results)


def _has_added_trials(table: Path) -> bool:
    try:
        return bool(says(read_table(table, [ADDED]), ADDED, True).any())
    except (FileNotFoundError, InputError):
        return False


def load_results(study: Study | StrPath, *tables: StrPath, **options: Any) -> Results:
    """Analyse a study's trials as they stand, and write nothing.

    Parameters
    ----------
    study : Study or path
        The study, or its folder.
    *tables, **options
        As for `analyze_study`.

    Returns
    -------
    Results
        Every table of the report.
    """
    study = as_study(study)
    trials, settings, background = analysis_inputs(study, *tables, **options)
    vocabulary, seed = study.settings.vocabulary, study.settings.seed
    return analyze(trials, settings, vocabulary=vocabulary, seed=seed, background=background)


def analysis_inputs(
    study: Study, *tables: StrPath, name_folders: bool = True, **options: Any
) -> tuple[pd.DataFrame, AnalysisSettings, Background]:
    """Return a study's trials, how they are to be analysed, and what they do not say.

    A folder may be named for a person, so without `name_folders` the background names none.
    """
    trials, notes = study_trials(study, *tables, **options)
    manifest = read_unedited(study, study.manifest)
    has_coders = is_current(study, "stimuli")
    if not has_coders:
        notes.append("The coders are missing or out of date, so their variance is not shown.")
    recordings = study.recordings.name if name_folders else None
    background = Background(
        name=study.root.name if name_folders else "",
        methods=describe_methods(study, manifest, trials[~trials[ADDED]], recordings),
        notes=tuple(notes),
        conditions=tuple(sorted(manifest["condition"].unique())),
        variance=variance_curve(study) if has_coders else None,
        clips={
            (row.condition, row.item): inside(study.stimuli, row.stim_file, named_in=study.manifest)
            for row in manifest.itertuples()
        },
    )
    settings = study.settings
    people = trials.loc[~trials["observer"].isin(["simulated", "machine"]), "subject"]
    ids = {id_key(subject): subject for subject in people.unique()}
    groups = {
        group: tuple(ids.get(id_key(member), member) for member in members)
        for group, members in settings.analysis.groups.items()
    }
    return trials, settings.analysis.model_copy(update={"groups": groups}), background


def summarise(results: Results) -> str:
    """Log the notes that need attention, and return a line on what was analysed."""
    scores = results.scores
    routine = without_errors(scores.fixed or scores) + describe_tracks(
        scores
    )  # the report has them
    for note in results.notes:
        if note not in routine:
            log.warning(note)
    trials = results.scores.trials
    observers = listed(map(label, results.scores.observers))
    talker = " of a synthetic talker" if results.synthetic else ""
    return f"Analysed {counted(len(trials), 'trial')}{talker}: {observers}."
