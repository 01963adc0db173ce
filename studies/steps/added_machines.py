"""Users' own machines: having one answer a study's stimuli, and keeping its trials."""

import logging
import re
from functools import partial
from typing import Any, get_args

import pandas as pd

from eigenlips.errors import InputError
from eigenlips.recognition.settings import Preset
from eigenlips.storage.files import StrPath
from eigenlips.storage.tables import TRIAL_COLUMNS, read_table, write_table
from eigenlips.study.folder import Study, as_study
from eigenlips.study.pipeline.running import Report, locked, update_needs
from eigenlips.study.records.responses import subject_progress

log = logging.getLogger(__name__)

_TAKEN = re.compile("|".join([*get_args(Preset), r"sim\d+", ".*-matched"]), re.IGNORECASE)


def add_machine(
    study: Study | StrPath,
    model: Any,
    *,
    name: str | None = None,
    matched: bool = False,
    report: Report = log.info,
) -> str:
    """Have a model of your own answer a study's stimuli, in the folds that eigenlips's own have.

    Its trials are in every later analysis, for as long as the stimuli stay the same. They replace
    those of an earlier machine of its name. The study stores no code, and never runs it again.

    Parameters
    ----------
    study : Study or path
        The study, or its folder. Its stimuli are brought up to date first.
    model : path, module, class, object or function
        A Python file that defines ``respond(stimulus, choices)``, and perhaps ``fit(examples)``.
        Or a class with those methods, an object, of which each fold gets a deep copy, or just a
        ``respond`` function.
    name : str, optional
        For the tables. By default it is the file's name without ``.py``, or the class's.
    matched : bool
        Whether it also answers, as ``NAME-matched``, after training on pictures like the stimulus.
    report : callable
        Gets the summary of each step that had to run first. By default they are logged.

    Returns
    -------
    str
        A summary, with its score.

    Examples
    --------
    >>> class First:
    ...     def respond(self, stimulus, choices):
    ...         return [words[0] for words in choices]
    >>> import shutil
    >>> add_machine(shutil.copytree("demo", "copy"), First)
    'Machines answered ... stimuli of a synthetic talker. Words right: First ...%. ...'
    """
    # These load the recognisers, which an analysis has no need of.
    from eigenlips.recognition.observers.user_models import UserModel, answer_with_model
    from eigenlips.study.steps.machines import examine, summarise_scores, trial_table
    from eigenlips.study.steps.stimuli import read_file

    study = as_study(study)
    model = UserModel(model)
    name = model.name if name is None else name
    _check_name(study, name)
    if matched and not model.learns:
        raise InputError(f"{model.file} has no fit(examples), so it has no matched form.")
    with locked(study):
        update_needs(study, "recognize", report)
        examination, read = examine(study), partial(read_file, study)
        answers = answer_with_model(
            examination, read, model, study.settings.vocabulary, name=name, matched=matched
        )
        trials = trial_table(examination, answers)
        folds = _folds(study) if model.learns else ""
        write_table(study.added_machines / f"{name}.csv", trials.assign(folds=folds))
    return f"{summarise_scores(trials)} `eigenlips analyze` puts that in the results."


def added_trials(study: Study, manifest: pd.DataFrame) -> tuple[list[pd.DataFrame], list[str]]:
    """Return the trials of each added machine that answered these very stimuli, and any notes."""
    files = manifest.drop_duplicates(["condition", "item"])["stim_file"]
    tables, notes = [], []
    for path in sorted(study.added_machines.glob("[!.]*.csv")):
        trials = read_table(path, [*TRIAL_COLUMNS, "stim_file", "folds"])
        again = "Run `eigenlips recognize --with` on its file again"
        if set(trials["stim_file"]) != set(files):
            notes.append(
                f"The machine {path.stem} is left out: the stimuli have changed since it answered. "
                f"{again}, or delete {path.relative_to(study.root).as_posix()}."
            )
            continue
        if (folds := trials["folds"].iloc[0]) not in ("", _folds(study)):
            notes.append(
                f"The machine {path.stem} was trained under earlier settings ({folds}). {again} "
                "to give it the folds that the others have."
            )
        tables.append(trials[[*TRIAL_COLUMNS, "stim_file"]])
    return tables, notes


def _folds(study: Study) -> str:
    machine = study.settings.machine
    return f"{machine.folds} folds, {machine.talkers} talkers"


def _check_name(study: Study, name: str) -> None:
    fix = "Rename its file or class, or give it a name."
    if not re.fullmatch(r"\w[\w .+()-]{0,79}", name):
        raise InputError(f"A machine cannot be called {name!r}: keep to letters and digits. {fix}")
    others = [subject for subject, _, _ in subject_progress(study)]
    others += [path.stem for path in study.added_machines.glob("*.csv") if path.stem != name]
    if _TAKEN.fullmatch(name) or name.casefold() in map(str.casefold, others):
        raise InputError(f"{name!r} could be taken for another observer of {study.root}. {fix}")
