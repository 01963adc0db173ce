"""Running the steps that are out of date, one process at a time."""

import errno
import inspect
import logging
import pkgutil
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from eigenlips.arguments import check_count, refuse
from eigenlips.errors import InputError
from eigenlips.storage import listings
from eigenlips.storage.files import PARTIAL, StrPath, scratch_folder
from eigenlips.storage.outputs import EDITED, keep_edited
from eigenlips.study.folder import Study, as_study
from eigenlips.study.pipeline.additions import note_added_conditions
from eigenlips.study.pipeline.graph import BUILD, SEEN, STEPS, Step
from eigenlips.study.pipeline.stamps import (
    Known,
    Stamp,
    changed_recordings,
    current_settings,
    forbidden_changes,
    imported_sound,
    is_frozen,
    load_stamp,
    note_present_times,
    passed_over,
    save_stamp,
    version_folders,
    why_outdated,
)
from eigenlips.study.records.strays import refuse_strays
from eigenlips.study.records.subjects import how_to_free, refuse_during_a_sitting

log = logging.getLogger(__name__)

Report = Callable[[str], None]


def build(study: Study | StrPath, *, report: Report = log.info) -> None:
    """Run every out-of-date step of import, code, stimuli, recognize and analyze.

    Parameters
    ----------
    study : Study or path
        The study, or its folder.
    report : callable
        Gets a line for each step, as `print` does. By default they are logged.

    Examples
    --------
    >>> build("demo", report=print)
    import: up to date
    ...
    analyze: up to date
    """
    _check_report(report)
    study = as_study(study)
    _mention_unused_recordings(study)
    with locked(study):
        _refuse_changes_after_sittings(study, BUILD)
        note_added_conditions(study)
        known: Known = {}
        for name in BUILD:
            if _must_run(study, name, known):
                report(f"{name}: {_run(study, name)}")
                known.clear()
            else:
                report(f"{name}: up to date")


def run_step(
    study: Study | StrPath, name: str, *, report: Report = log.info, **options: object
) -> str:
    """Bring one step, and those that it needs, up to date.

    Parameters
    ----------
    study : Study or path
        The study, or its folder.
    name : {"import", "code", "stimuli", "simulate", "recognize", "analyze"}
        The step.
    report : callable
        Gets the summary of each other step that had to run. By default they are logged.
    **options
        For the step, which then always runs: ``subjects=10`` for ``"simulate"``.

    Returns
    -------
    str
        The step's summary.
    """
    if name not in list(STEPS):
        raise InputError(f"There is no step {name!r}. The steps are {', '.join(STEPS)}.")
    # A mistake must show before the step begins, since it then counts as not done.
    if options:
        work = pkgutil.resolve_name(STEPS[name].work)
        if unknown := options.keys() - inspect.signature(work).parameters.keys():
            raise InputError(f"The step {name} has no option {min(unknown)}. Leave it out.")
    check_count("subjects", options.get("subjects", 1))
    _check_report(report)
    study = as_study(study)
    if name in (*SEEN, "analyze"):
        _mention_unused_recordings(study, absent=name == "import")
    with locked(study):
        update_needs(study, name, report)
        if options or _must_run(study, name):
            return _run(study, name, **options)
        return f"Up to date. {load_stamp(study, name).summary}"


def update_needs(study: Study, name: str, report: Report) -> None:
    """Run the out-of-date steps that one needs, in a study that is locked."""
    _refuse_changes_after_sittings(study, (*STEPS[name].needs, name))
    if "code" in (*STEPS[name].needs, name):
        note_added_conditions(study)
    for need in STEPS[name].needs:
        if _must_run(study, need):
            report(f"{need}: {_run(study, need)}")


@contextmanager
def locked(study: Study) -> Iterator[None]:
    """Keep other processes from changing the study. The lock dies with its process."""
    from filelock import FileLock, Timeout

    if not _can_write(study.root):  # an archived study, which can only be read
        yield
        return
    lock = FileLock(study.path("derivatives/.lock"), is_singleton=True)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.warning("Another eigenlips command is working on %s. Waiting for it.", study.root)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _must_run(study: Study, name: str, known: Known | None = None) -> bool:
    if why_outdated(study, name, known):
        return True
    if listings.has_read_any():
        for step in (name, *STEPS[name].uses):
            note_present_times(study, step)
    return False


def _check_report(report: object) -> None:
    if not callable(report):
        refuse("report", "a function such as print", report)


def _can_write(folder: Path) -> bool:
    """Find out by trying, since `os.access` knows nothing of Windows permissions."""
    try:
        with scratch_folder(folder):
            return True
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
            raise
        return False


def _mention_unused_recordings(study: Study, *, absent: bool = True) -> None:
    if change := passed_over(study):
        log.warning(change)
    if absent and study.clip_index.exists() and not study.recordings.exists():
        log.warning(
            "There is no folder %s, so the clips of the last import stand.", study.recordings
        )


def _refuse_changes_after_sittings(study: Study, names: Iterable[str]) -> None:
    refuse_strays(study)  # or their subjects' stimuli would be free to change
    if changed := forbidden_changes(study, names):
        raise InputError(
            f"{study.file} has changed since subjects saw the stimuli: "
            f"{'; '.join(changed)}. Put that back, or make a new study for the new "
            f"settings. Nothing was changed. {how_to_free(study)}"
        )


def _refuse_other_recordings(study: Study, stamp: Stamp) -> None:
    """Keep an import from replacing frozen clips with others."""
    if not study.response_files():
        return
    change = None if study.recordings.exists() else "their folder is missing"
    if not change and stamp.settings and is_frozen(study):
        change = changed_recordings(study, stamp)
        places = STEPS["import"].reads(study)
        change = change or listings.difference(study.root, places, stamp.read, new=True)
    if change:
        raise InputError(
            f"Some of the mouth clips of {study.root} are lost. Subjects have begun, so only the "
            f"same recordings ({study.recordings}) can restore them, and {change}. Put that back "
            "as it was. Nothing was changed, and `eigenlips analyze` does not need the clips."
        )


def _clear_partial_files(places: Iterable[Path]) -> None:
    """Delete what a kill left in or beside these places."""
    for place in places:
        folder, pattern = (place, "**/") if place.is_dir() else (place.parent, "")
        for partial in list(folder.glob(f"{pattern}{PARTIAL}*")):
            if partial.is_dir() and not partial.is_symlink():
                shutil.rmtree(partial)
            else:
                partial.unlink(missing_ok=True)


def _keep_edited_results(study: Study, step: Step, stamp: Stamp) -> None:
    places = [place for place in step.makes(study) if place.is_relative_to(study.results)]
    written = listings.checksums(stamp.made)
    for file, checksum in listings.checksums(listings.take(study.root, places, stamp.made)).items():
        if checksum != written.get(file, checksum):
            keep_edited(study.root / file)


def _run(study: Study, name: str, **options: object) -> str:
    step, old = STEPS[name], load_stamp(study, name)
    if name in SEEN and not study.response_files():
        refuse_during_a_sitting(study)
    if name == "import":
        _refuse_other_recordings(study, old)
    if name in ("import", "code") and old.finished:  # the others keep edited files themselves
        _keep_edited_results(study, step, old)
    save_stamp(study, name, replace(old, finished=False))
    _clear_partial_files(step.makes(study))
    sources = [study.recordings] if name == "import" else []
    recordings = listings.take(study.recordings, sources, old.recordings)
    if name == "stimuli":
        recordings = listings.take(study.root, version_folders(study).values(), old.recordings)
    read = listings.take(study.root, step.reads(study), old.read)

    summary: str = pkgutil.resolve_name(step.work)(study, **options)

    if name == "import":  # it adds label files of its own
        read = listings.take(study.root, step.reads(study), read) | read
    made = listings.take(study.root, step.makes(study), old.made)
    made = {file: state for file, state in made.items() if EDITED not in file}  # the user's
    settings = current_settings(study, name)
    sound = imported_sound(study) if name == "stimuli" else ""
    stamp = Stamp(True, summary, settings, recordings, read, made, step.method, sound)
    save_stamp(study, name, stamp)
    return summary
