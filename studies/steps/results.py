"""The analysis of a study, or of trial tables on their own."""

import logging
from pathlib import Path

import pandas as pd

from eigenlips.analysis import Background, Results, analyze, read_trials, write_results
from eigenlips.analysis.report.wording import counted, label, listed
from eigenlips.analysis.trials.caveats import without_errors
from eigenlips.errors import InputError
from eigenlips.files import StrPath, inside
from eigenlips.stimuli import read_manifest
from eigenlips.study.folder import Study
from eigenlips.study.pipeline.running import locked
from eigenlips.study.pipeline.stamps import is_current
from eigenlips.study.records.responses import read_responses
from eigenlips.study.records.subjects import id_key
from eigenlips.study.steps.coders import variance_curve
from eigenlips.study.steps.methods import describe_methods

log = logging.getLogger(__name__)


def analyze_study(study: Study, *, output: StrPath | None = None) -> str:
    """Write the tables, figures and report of a study, to its ``results`` or to `output`."""
    with locked(study):
        return _analyze(study, output)


def _analyze(study: Study, output: StrPath | None) -> str:
    trials, notes = study_trials(study)
    manifest = read_manifest(study.manifest)
    background = Background(
        methods=describe_methods(study, manifest, trials),
        notes=tuple(notes),
        conditions=tuple(sorted(manifest["condition"].unique())),
        variance=variance_curve(study) if is_current(study, "stimuli") else None,
        clips={
            (row.condition, row.item): inside(study.stimuli, row.stim_file, named_in=study.manifest)
            for row in manifest.itertuples()
        },
    )
    settings = study.settings
    ids = {id_key(subject): subject for subject in trials["subject"].unique()}
    groups = {
        group: tuple(ids.get(id_key(member), member) for member in members)
        for group, members in settings.analysis.groups.items()
    }
    results = analyze(
        trials,
        settings.analysis.model_copy(update={"groups": groups}),
        vocabulary=settings.vocabulary,
        seed=settings.seed,
        background=background,
    )
    folder = study.results if output is None else Path(output)
    inputs = [path for path in (study.machine_trials, study.simulated_trials) if path.exists()]
    write_results(results, folder, inputs=inputs, overwrite=output is None)
    return summarise(results)


def study_trials(study: Study) -> tuple[pd.DataFrame, list[str]]:
    """Return a study's trials of every observer, and sentences on those that are out of date."""
    people = read_responses(study)
    tables, notes = [people], []
    made = {
        "simulate": ("simulated observers’", study.simulated_trials),
        "recognize": ("machines’", study.machine_trials),
    }
    for step, (whose, path) in made.items():
        if path.exists() and is_current(study, step):
            tables.append(read_trials(path))
        elif path.exists():
            notes.append(
                f"The {whose} trials are left out: they were made for other stimuli or settings. "
                f"Run `eigenlips {step}` on the study to make them again."
            )
    if not (tables := [table for table in tables if len(table)]):
        raise InputError(
            f"{study.root} has no trials to analyse. "
            + (" ".join(notes) or "Run `eigenlips build`, `run` or `simulate` on it first.")
        )
    manifest = read_manifest(study.manifest)
    strangers = people[~people["stim_file"].isin(manifest["stim_file"]) & ~people["excluded"]]
    if len(strangers):
        raise InputError(
            f"Subject {strangers['subject'].iloc[0]} saw other stimuli than {study.manifest} "
            "lists. Move the subject's folder to the study that it came from, or restore the "
            "stimuli that were seen."
        )
    notes += _uneven_lists(people[~people["excluded"]], manifest)
    return pd.concat(tables).assign(synthetic=manifest["synthetic"].any()), notes


def _uneven_lists(people: pd.DataFrame, manifest: pd.DataFrame) -> list[str]:
    lists = manifest[manifest["list"] != ""].set_index("stim_file")["list"]
    counts = people.groupby(people["stim_file"].map(lists).to_numpy())["subject"].nunique()
    counts = counts.reindex(sorted(lists.unique(), key=int), fill_value=0)
    if counts.nunique() < 2:
        return []
    return [
        f"The rotation is incomplete: its {len(counts)} lists have {listed(map(str, counts), 12)} "
        "subjects, so the items are not yet balanced over the conditions."
    ]


def summarise(results: Results) -> str:
    """Log the notes that need attention, and return a line on what was analysed."""
    routine = without_errors(results.scores)  # the report has it
    for note in results.notes:
        if note not in routine:
            log.warning(note)
    trials = results.scores.trials
    observers = listed(map(label, results.scores.observers))
    talker = " of a synthetic talker" if results.synthetic else ""
    return f"Analysed {counted(len(trials), 'trial')}{talker}: {observers}."
