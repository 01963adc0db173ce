"""``eigenlips share``. It writes only what is named here, and copies none of a study's records."""

import shutil
from collections.abc import Iterable, Sequence
from dataclasses import fields
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from eigenlips import __version__
from eigenlips.analysis import Background
from eigenlips.analysis.report.wording import counted, listed
from eigenlips.analysis.settings import AnalysisSettings
from eigenlips.arguments import as_path
from eigenlips.errors import InputError
from eigenlips.storage.files import StrPath, is_clutter, save_json, write_json, write_text
from eigenlips.storage.outputs import deliver, delivered
from eigenlips.storage.tables import column_name
from eigenlips.study.destinations import check_destination
from eigenlips.study.folder import Study, as_study
from eigenlips.study.pipeline.running import locked
from eigenlips.study.records.bids import dataset_description
from eigenlips.study.records.conflicts import find_conflicts
from eigenlips.study.records.corrections import check_corrections
from eigenlips.study.records.events import MISSING, table_line
from eigenlips.study.records.private import read_online_ids
from eigenlips.study.sharing import layout
from eigenlips.study.sharing.dictionary import DESCRIPTIONS, describe_columns
from eigenlips.study.sharing.names import Codes, has_date_cell, has_online_id
from eigenlips.study.steps.results import analysis_inputs
from eigenlips.study.template import settings_text

_README = f"""\
The trials of a study of visual speech, made with eigenlips {__version__}. Observers were given
short clips of speech, and gave the words that were said. This writes every table and figure, and
a report with the methods, into results/:

    eigenlips analyze THIS_FOLDER

sub-*/                 each person's trials
derivatives/           the trials of machines and of simulated observers, if there were any
{layout.DICTIONARY}    what each column of those tables means
{layout.SETTINGS}     the words, and the settings of the analysis
{layout.BACKGROUND}   the methods, and the variance that the coder's channels hold
stimuli/               the clips, if they are shared
"""


def share_study(
    study: Study | StrPath,
    folder: StrPath,
    *,
    stimuli: bool = False,
    columns: str | Sequence[str] = (),
    codes: bool = False,
) -> str:
    """Write a small BIDS folder from which ``eigenlips analyze`` gives the study's results.

    It holds no dates, no paths and no online ids.

    Parameters
    ----------
    study : Study or path
        The study, or its folder.
    folder : path
        A new or empty folder, or an earlier share, which is replaced.
    stimuli : bool
        Whether to add the clips, and so the talker's picture and voice.
    columns : str or sequence of str
        Columns of ``participants.tsv`` to add. The one that has the groups is always there.
    codes : bool
        Whether items, talkers and people get codes for names. Names with dates always do.

    Returns
    -------
    str
        What was shared, and what to read before it is published.

    Examples
    --------
    >>> print(share_study("demo", "for-readers"))
    Shared ... trials of ...
    """
    study, folder = as_study(study), as_path("folder", folder)
    columns = [columns] if isinstance(columns, str) else columns
    _check_folder(study, folder)
    with locked(study), TemporaryDirectory() as temporary:
        staged = Path(temporary)
        trials, settings, background = analysis_inputs(study, name_folders=False)
        online_ids = read_online_ids(study)
        trials = trials.rename(columns={"stim_file": layout.CLIP})
        personal = _personal_columns(study, trials, settings, columns, online_ids)
        descriptions = DESCRIPTIONS | personal
        renaming = _codes(study, trials, settings, online_ids, always=codes)
        trials = trials[[name for name in trials.columns if name in descriptions]]
        trials = renaming.in_table(trials)

        _write_trials(trials, descriptions, staged)
        _write_participants(trials, personal, staged)
        _write_settings(study, settings, renaming, staged)
        _write_background(study, background, renaming, staged)
        write_json(staged / "dataset_description.json", dataset_description("Visual speech"))
        write_text(staged / "README", _README)
        _write_bidsignore(trials, staged)
        if stimuli:
            _copy_stimuli(study, trials[layout.CLIP].unique(), staged)

        if (folder / "results").is_dir():  # they are of the earlier share, and may show its clips
            deliver(staged / "nothing", folder / "results", "results", names=".+")
        deliver(staged, folder, "share", names=".+", last=layout.BACKGROUND)
        _remove_empty_folders(folder)
    return _summary(trials, folder, renaming, stimuli)


def _check_folder(study: Study, folder: Path) -> None:
    check_destination(folder, study)
    if layout.is_shared(folder) or (folder / ".eigenlips-share.json").exists():
        _check_replaceable(folder)
    elif others := sorted(path.name for path in folder.glob("*") if not is_clutter(path.name)):
        raise InputError(
            f"{folder} holds {others[0]}, which would be published with the study. Choose a new "
            "or an empty folder."
        )


def _check_replaceable(folder: Path) -> None:
    """Refuse an earlier share of which something would stay, such as a withdrawn subject."""
    ours = {*delivered(folder, "share"), *delivered(folder / "results", "results")}
    for place in _replaced_folders(folder):
        if others := sorted(set(_files(place)) - ours):
            raise InputError(
                f"{others[0]} is not as eigenlips wrote it, and would be published with the study. "
                "Move it away, or choose a new folder."
            )


def _remove_empty_folders(folder: Path) -> None:
    """Remove those of an earlier share, whose names may be the ids that now have codes."""
    for place in _replaced_folders(folder):
        if not _files(place):
            shutil.rmtree(place)


def _replaced_folders(folder: Path) -> list[Path]:
    places = [*folder.glob("sub-*"), folder / "stimuli", folder / "results"]
    places += [(folder / table).parent for table in layout.STAND_INS.values()]
    return [place for place in places if place.is_dir()]


def _files(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.is_file() and not is_clutter(path.name)]


def _codes(
    study: Study,
    trials: pd.DataFrame,
    settings: AnalysisSettings,
    online_ids: set[str],
    *,
    always: bool,
) -> Codes:
    corrections = study.settings.corrections
    others = {
        "item": [*corrections.targets, *corrections.dropped],
        "subject": [member for members in settings.groups.values() for member in members],
        "group": list(settings.groups),
    }
    return Codes(trials, always=always, others=others, online_ids=online_ids)


def _personal_columns(
    study: Study,
    trials: pd.DataFrame,
    settings: AnalysisSettings,
    asked: Sequence[str],
    online_ids: set[str],
) -> dict[str, str]:
    """Return the description of each column of ``participants.tsv`` that is to be shared."""
    available = [name for name in trials.columns if name not in DESCRIPTIONS]
    for name in asked:
        if column_name(name) not in available:
            raise InputError(
                f"{study.root / 'participants.tsv'} has no column {name!r} to share. "
                + (f"It has {listed(available, 20)}." if available else "Leave --column out.")
            )
    grouping = settings.group_by or ("" if settings.groups else "group")
    wanted = {column_name(name) for name in (grouping, *asked)}
    questions = {question.name: question.text for question in study.settings.sitting.questions}
    personal = {}
    for name in available:
        if name not in wanted:
            continue
        if has_date_cell(trials[name].unique()):
            raise InputError(
                f"The column {name} of {study.root / 'participants.tsv'} has dates, which are "
                "never shared. Share a column without them, such as an age."
            )
        if has_online_id(trials[name].unique(), online_ids):
            raise InputError(
                f"The column {name} of {study.root / 'participants.tsv'} has an id that an online "
                "subject came with, which is never shared. Take it out, or share another column."
            )
        personal[name] = questions.get(name, "Given by the experimenter, for each person")
    return personal


def _write_trials(trials: pd.DataFrame, descriptions: dict[str, str], folder: Path) -> None:
    people = trials[trials["observer"] == "human"]
    for subject, visits in people.groupby("subject"):
        for session, own in visits.groupby("session"):
            _write_table(folder / layout.subject_table(subject, int(session)), own)
    for observer, table in layout.STAND_INS.items():
        if len(own := trials[trials["observer"] == observer]):
            _write_table(folder / table, own)
    task = {
        "TaskName": "words",
        "TaskDescription": "Give the words that were said in a short clip of speech.",
    }
    write_json(folder / layout.DICTIONARY, task | describe_columns(trials, descriptions))


def _write_participants(trials: pd.DataFrame, personal: dict[str, str], folder: Path) -> None:
    people = trials[trials["observer"] == "human"].drop_duplicates("subject")
    if people.empty:
        return
    table = people[list(personal)].copy()
    write_json(folder / "participants.json", describe_columns(table, personal))
    table.insert(0, "participant_id", "sub-" + people["subject"])
    _write_table(folder / "participants.tsv", table)


def _write_bidsignore(trials: pd.DataFrame, folder: Path) -> None:
    ignored = ["/results"]
    if not (trials["observer"] == "human").any():  # BIDS allows no sidecar without a subject's file
        ignored.append(f"/{layout.DICTIONARY}")
    write_text(folder / ".bidsignore", "\n".join([*ignored, ""]))


def _write_settings(
    study: Study, settings: AnalysisSettings, renaming: Codes, folder: Path
) -> None:
    groups = {
        group: tuple(map(renaming.of_subject, members))
        for group, members in settings.groups.items()
    }
    coded = settings.model_copy(update={"groups": groups})
    shared = layout.SharedSettings(
        seed=study.settings.seed,
        # The tiers name recordings and their talkers, and only importing needs them.
        vocabulary=study.settings.vocabulary.model_copy(update={"tiers": None}),
        analysis=AnalysisSettings.model_validate_json(renaming.undated(coded.model_dump_json())),
    )
    write_text(folder / layout.SETTINGS, settings_text(shared))


def _write_background(study: Study, background: Background, renaming: Codes, folder: Path) -> None:
    # The name of a synced folder's conflicted copy tells whose it was, and of which computer.
    copies = [conflict.path.name for conflict in find_conflicts(study)]
    notes = [note for note in background.notes if not any(name in note for name in copies)]
    with_codes = check_corrections(study, renaming.by_column.get("item"))
    recoded = dict(zip(check_corrections(study), with_codes, strict=True))
    content = {field.name: getattr(background, field.name) for field in fields(background)}
    content |= {
        "methods": list(map(renaming.undated, background.methods)),
        "notes": [renaming.undated(recoded.get(note, note)) for note in notes],
        "conditions": list(map(renaming.undated, background.conditions)),
        "variance": None if background.variance is None else background.variance.to_dict("list"),
    }
    del content["clips"]
    save_json(folder / layout.BACKGROUND, *layout.BACKGROUND_FORMAT, {"background": content})


def _copy_stimuli(study: Study, names: Iterable[str], folder: Path) -> None:
    (folder / "stimuli").mkdir()
    for name in names:
        shutil.copyfile(study.stimuli / name, folder / "stimuli" / name)


def _write_table(path: Path, table: pd.DataFrame) -> None:
    cells = table.astype(object).where(table.notna(), "").astype(str).replace("", MISSING)
    write_text(path, "".join(map(table_line, [list(table.columns), *cells.to_numpy()])))


def _summary(trials: pd.DataFrame, folder: Path, renaming: Codes, has_stimuli: bool) -> str:
    subjects = trials.drop_duplicates(["observer", "subject"])["observer"].value_counts()
    kinds = {"human": "subject", "simulated": "simulated observer", "machine": "machine"}
    observers = listed(counted(subjects[key], kinds[key]) for key in kinds if key in subjects)
    lines = [f"Shared {counted(len(trials), 'trial')} of {observers} in {folder}."]
    if has_stimuli:
        lines.append("It holds the talker's picture and any voice: be sure that they agreed.")
    if renaming.by_column:
        lines.append(f"Each {listed(renaming.by_column)} has a code for a name.")
    if len(renaming.by_column) < 2:
        lines.append(
            "If the name of a recording, a talker or a subject tells who it is, add --codes."
        )
    return "\n".join(lines)
