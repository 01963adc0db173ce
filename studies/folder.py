"""A study's folder: its settings, and where each of its files lives."""

from pathlib import Path

from eigenlips.errors import InputError
from eigenlips.files import StrPath, inside
from eigenlips.study.settings import read_settings


class Study:
    """An existing study, opened from its folder.

    The folder is a BIDS data set. Responses are in ``sub-*``; all that can be made again is
    under ``derivatives``, ``stimuli`` and ``results``.
    """

    def __init__(self, folder: StrPath) -> None:
        folder = Path(folder).absolute()
        self.root = folder.parent if folder.name == "study.toml" else folder
        self.file = self.root / "study.toml"
        if not self.file.is_file():
            raise InputError(
                f"{self.root} is not a study: it has no study.toml. "
                "Make one with `eigenlips init STUDY --recordings DIR`."
            )
        self.settings = read_settings(self.file)
        self.recordings = (self.root / self.settings.recordings).resolve()
        check_apart(self.root, self.recordings)

        self.labels = self.path("labels")
        """TextGrids found from the soundtrack, which the user may correct."""
        self.clips = self.path("derivatives/clips")
        self.clip_index = self.clips / "index.json"
        self.contours = self.path("derivatives/contours")
        self.coders = self.path("derivatives/coders")
        self.coder_index = self.coders / "index.json"
        self.stimuli = self.path("stimuli")
        self.manifest = self.stimuli / "manifest.csv"
        self.practice = self.stimuli / "practice.csv"
        self.machine_trials = self.path("derivatives/machine/trials.csv")
        self.simulated_trials = self.path("derivatives/simulated/trials.csv")
        self.results = self.path("results")
        self.import_results = self.path("results/import")
        self.coder_results = self.path("results/coder")
        self.report = self.results / "report.html"

    def __repr__(self) -> str:
        return f"Study({str(self.root)!r})"

    def path(self, relative: str) -> Path:
        """Return a path in the study, and refuse one that a link would lead out of it."""
        return inside(self.root, relative, named_in=self.root)

    def response_files(self) -> list[Path]:
        """Return the events file of every subject who has begun."""
        return sorted(self.root.glob("sub-*/beh/sub-*_events.tsv"))


def study_at(recordings: StrPath) -> Study | None:
    """Return the study that was given in place of recordings, if one was."""
    path = Path(recordings)
    return Study(path) if path.name == "study.toml" or (path / "study.toml").is_file() else None


def check_apart(root: Path, recordings: Path) -> None:
    """Refuse a study among its own recordings, where its stimuli would be taken for more."""
    if root.resolve().is_relative_to(recordings):
        raise InputError(
            f"The study {root} lies inside its recordings folder, {recordings}. "
            "Keep the study beside the recordings, or the recordings in a folder of the study."
        )


def as_study(study: Study | StrPath) -> Study:
    """Return `study`, opening it if it is a folder."""
    return study if isinstance(study, Study) else Study(study)
