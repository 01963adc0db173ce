"""Every observer's trials of a study, as one trial table."""

from collections import Counter
from pathlib import Path
from typing import Any, get_args

import pandas as pd

from eigenlips.analysis import read_trials
from eigenlips.analysis.report.wording import listed
from eigenlips.analysis.trials.answers.logs import as_typed
from eigenlips.analysis.trials.answers.words import GAP, Speller
from eigenlips.analysis.trials.chance import set_response_set
from eigenlips.analysis.trials.factors import our_factors
from eigenlips.analysis.trials.options import implied_options
from eigenlips.analysis.trials.rows import NOTES, Rows
from eigenlips.analysis.trials.selection import ADDED
from eigenlips.arguments import as_path
from eigenlips.errors import InputError
from eigenlips.recognition.settings import Preset
from eigenlips.storage.files import StrPath
from eigenlips.storage.outputs import was_edited
from eigenlips.storage.tables import read_table
from eigenlips.study.folder import Study, as_study
from eigenlips.study.pipeline.stamps import changed_settings, is_current, load_stamp
from eigenlips.study.records.conflicts import find_conflicts
from eigenlips.study.records.corrections import check_corrections, correct
from eigenlips.study.records.responses import read_responses
from eigenlips.study.records.seen import is_as_written, read_unedited
from eigenlips.study.steps.added_machines import added_trials
from eigenlips.study.steps.outside_trials import read_outside_trials

_STAND_INS = {
    "simulate": ("simulated", "simulated observers’"),
    "recognize": ("machine", "machines’"),
}
"""The steps that make trials, with their observer, and whose the trials are in a sentence."""


def study_trials(
    study: Study | StrPath, *outside: StrPath, **options: Any
) -> tuple[pd.DataFrame, list[str]]:
    """Gather the trials of a study's people, simulated observers and machines.

    Parameters
    ----------
    study : Study or path
        The study, or its folder.
    *outside, **options
        Further tables and their options, as for `analyze_study`.

    Returns
    -------
    trials : DataFrame
        A trial table, with the study's ``[corrections]``.
    notes : list of str
        Sentences on what was corrected or left out.
    """
    study = as_study(study)
    manifest = read_unedited(study, study.manifest)
    people = read_responses(study)
    tables, notes = [people], []
    for step, path in (("simulate", study.simulated_trials), ("recognize", study.machine_trials)):
        table, note = _stand_ins(study, step, path, manifest)
        if table is not None:
            tables.append(correct(table, study.settings.corrections))
        if note:
            notes.append(note)
    added, added_notes = added_trials(study, manifest)
    tables += [correct(table, study.settings.corrections) for table in added]
    notes += added_notes
    if outside:
        names = listed(as_path("Each of tables", table).name for table in outside)
        tables.append(read_outside_trials(study, outside, tables, options))
        notes += [
            f"Trials from {names} are added to the study’s own.",
            *tables[-1].attrs.pop(NOTES, ()),
        ]
    if not (tables := [table for table in tables if len(table)]):
        raise InputError(
            f"{study.root} has no trials to analyse. "
            + (" ".join(notes) or "Run `eigenlips build`, `run` or `simulate` on it first.")
        )
    _check_same_stimuli(study, people[~people["excluded"]], manifest)
    notes += check_corrections(study)
    for conflict in find_conflicts(study):
        name = conflict.path.relative_to(study.root).as_posix()
        notes.append(f"{name} is a second version of an events file, and was not read.")
    notes += _uneven_lists(people[~people["excluded"]], manifest)
    rows = _described(study, pd.concat(tables), manifest)
    if study.settings.vocabulary.open or study.settings.corrections.answers:
        notes += _spell_typed_words(study, rows)
    return rows.frame(categories=False), notes


def _described(study: Study, trials: pd.DataFrame, manifest: pd.DataFrame) -> Rows:
    """Add what the manifest and the settings say of each trial."""
    settings, stimuli = study.settings, manifest.set_index("stim_file")
    facts = {name: trials["stim_file"].map(stimuli[name]) for name in ("talker", "picture")}
    facts[ADDED] = trials[ADDED].notna() if ADDED in trials else False
    rows = Rows(trials.assign(**facts, synthetic=manifest["synthetic"].any()))
    rows.options = implied_options(settings.analysis, settings.vocabulary) | rows.options
    for factor, cells in our_factors(rows).items():
        rows[factor] = cells
    set_response_set(rows, settings.response_set)
    return rows


def _spell_typed_words(study: Study, rows: Rows) -> list[str]:
    """Spell the answers as the vocabulary and ``[corrections]`` do, and say what was typed."""
    vocabulary, answers = study.settings.vocabulary, study.settings.corrections.answers
    speller = Speller(vocabulary.spellings | answers, as_written=vocabulary.is_as_written)
    rows["response"] = rows["response"].map(lambda cell: speller.spell(as_typed(cell)))
    notes = []
    if answers:
        pairs = listed((f"“{typed}” as “{word}”" for typed, word in answers.items()), len(answers))
        notes.append(f"These answers are counted as words of the vocabulary: {pairs}.")
    words = Counter(" ".join(rows["response"].each(str)).split())
    known = {*vocabulary.words, GAP}
    if others := [f"“{word:.20}” ({n})" for word, n in words.most_common() if word not in known]:
        notes.append(
            f"These typed words are not in the vocabulary, and are wrong: {listed(others, 20)}. "
            "To count a homophone or a misspelling, add it to answers under [corrections]."
        )
    return notes


def _check_same_stimuli(study: Study, people: pd.DataFrame, manifest: pd.DataFrame) -> None:
    targets = correct(manifest, study.settings.corrections).set_index("stim_file")["target"]
    strangers = people[~people["stim_file"].isin(targets.index)]
    if len(strangers):
        raise InputError(
            f"Subject {strangers['subject'].iloc[0]} saw other stimuli than {study.manifest} "
            "lists. Move the subject's folder to the study that it came from, or restore the "
            "stimuli that were seen."
        )
    relabelled = people[people["target"] != people["stim_file"].map(targets)]
    if len(relabelled):
        trial = relabelled.iloc[0]
        raise InputError(
            f"Subject {trial['subject']} was given the target {trial['target']!r} for the item "
            f"{trial['item']}, and {study.manifest} has {targets[trial['stim_file']]!r}. Say "
            "which is right under [corrections] in study.toml."
        )


def _stand_ins(
    study: Study, step: str, path: Path, manifest: pd.DataFrame
) -> tuple[pd.DataFrame | None, str | None]:
    """Return the trials that a step made, if they still hold, and what a reader must be told."""
    observer, whose = _STAND_INS[step]
    again = f"Run `eigenlips {step}` on the study to make them again."
    stale = (
        f"The {whose} trials are left out: they were made for other stimuli or settings. {again}"
    )
    was_run_here = bool(load_stamp(study, step).settings)
    if path.exists() and (is_current(study, step) or _was_only_saved_again(study, step)):
        return read_trials(path), None
    if path.exists() and was_run_here:
        return None, stale

    # This is a copy without derivatives, or without their stamps. The last results have the trials.
    source = path if path.exists() else study.results / "trials.csv"
    answers = _earlier_answers(source, observer)
    if step == "recognize" and study.added_machines.exists():  # they have tables of their own
        answers = answers[answers["subject"].str.removesuffix("-matched").isin(get_args(Preset))]
    if answers.empty:
        if step == "recognize" and not load_stamp(study, "stimuli").settings:
            return None, (
                "There are no trials of the machines: this copy has neither the study’s "
                "derivatives nor earlier results with them. Restore either, or run "
                "`eigenlips recognize` on the study."
            )
        return None, None
    if was_run_here:
        return None, f"The {whose} trials are left out: their table has been deleted. {again}"
    if not answers["stim_file"].isin(manifest["stim_file"]).all():
        return None, stale
    if was_edited(source, "results"):
        raise InputError(
            f"{source} has been edited or saved again, and is this copy's only record of the "
            f"{whose} answers. Restore it, or move it away to analyse without them."
        )
    shown = manifest[["stim_file", "condition", "item", "target", "talker"]]
    note = (
        f"The {whose} trials are taken from {source.relative_to(study.root).as_posix()}, since "
        "this copy has no record of how they were made. They are answers to these very stimuli."
    )
    return answers.merge(shown, on="stim_file"), note


def _was_only_saved_again(study: Study, step: str) -> bool:
    """Whether a step read the manifest as it was written, which has since been sorted or so."""
    name = study.manifest.relative_to(study.root).as_posix()
    stimuli, stamp = load_stamp(study, "stimuli"), load_stamp(study, step)
    if is_as_written(study, study.manifest) or name not in stimuli.made or name not in stamp.read:
        return False
    is_same = stamp.finished and stamp.read[name][2] == stimuli.made[name][2]
    return is_same and not changed_settings(study, step, stamp)


def _earlier_answers(table: Path, observer: str) -> pd.DataFrame:
    columns = ["subject", "observer", "stim_file", "response"]
    try:
        trials = read_table(table, columns)
    except (FileNotFoundError, InputError):
        return pd.DataFrame(columns=columns)
    return trials.loc[trials["observer"] == observer, columns]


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
