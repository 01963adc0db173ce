"""Second versions of a subject's events file, such as a synced folder's conflicted copies.

Each program names its copies in its own way and language, so any other table of trials in a
subject's folder counts as one.
"""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from eigenlips.errors import InputError
from eigenlips.storage.files import is_clutter
from eigenlips.study.folder import Study
from eigenlips.study.records.events import TABLE_SUFFIXES, holds_trials, read_events
from eigenlips.study.records.subjects import Subject


@dataclass(frozen=True)
class Conflict:
    """Another version of a subject's events file.

    Attributes
    ----------
    subject : Subject
        Whose folder it is in.
    path : Path
        The other version.
    n_trials, n_own : int
        The trials in it, and in the subject's own file.
    n_unknown : int
        Its trials that the subject's own file lacks, or answers otherwise.
    """

    subject: Subject
    path: Path
    n_trials: int
    n_own: int
    n_unknown: int

    def __str__(self) -> str:
        own = self.subject.events_file.name
        if not self.n_unknown:
            return f"{self.path} is a copy that adds nothing to {own}, and is not read."
        return (
            f"{self.path} has {self.n_trials} trials, against {self.n_own} in {own}, which lacks "
            f"{self.n_unknown} of them or answers them otherwise. It may be a synced folder's "
            f"conflicted copy. Keep the right one as {own}, and move the other out of the study. "
            "If they are two people's, give one a folder and an id of their own."
        )


def other_tables(study: Study, folders: str = "sub-*") -> list[Path]:
    """Return the tables in subjects' folders that are not the events files themselves."""
    own = set(study.events_files())
    found = []
    for path in sorted(study.root.glob(f"{folders}/**/*")):
        is_table = any(end in path.name.lower() for end in TABLE_SUFFIXES)  # or x.tsv-conflict
        if is_table and path not in own and path.suffix != ".kept" and not is_clutter(path.name):
            found.append(path)
    return found


def find_conflicts(study: Study, folders: str = "sub-*") -> list[Conflict]:
    """Return every other version of an events file, in the subjects' folders that match."""
    conflicts = []
    for path in other_tables(study, folders):
        subject = Subject.at(study, path)
        if not path.is_file() or not holds_trials(path):
            continue
        theirs = _answers(path)
        ours = _answers(subject.events_file) if subject.events_file.exists() else Counter()
        unknown = theirs - ours
        conflicts.append(Conflict(subject, path, theirs.total(), ours.total(), unknown.total()))
    return conflicts


def refuse_conflicts(study: Study, folders: str = "sub-*") -> None:
    """Stop if a second events file has trials that would go unread, unless they are excluded."""
    for conflict in find_conflicts(study, folders):
        if conflict.n_unknown and not conflict.subject.excluded:
            raise InputError(str(conflict))


def _answers(path: Path) -> Counter[tuple[str, str]]:
    return Counter((event["stim_file"], event["response"]) for event in read_events(path).values())
