"""A study: its settings, where each of its files lives, and what can be done with it."""

from __future__ import annotations

import html
import logging
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

# Its functions take a Study, so each is loaded only when a method first calls it.
import eigenlips.study
from eigenlips.arguments import as_path
from eigenlips.errors import InputError
from eigenlips.storage.files import StrPath, inside
from eigenlips.study.records.events import holds_responses
from eigenlips.study.settings import read_settings

if TYPE_CHECKING:
    import pandas as pd

    from eigenlips.analysis import Results
    from eigenlips.coding.codings import Coders
    from eigenlips.corpus import Clips
    from eigenlips.stimuli import Renderer
    from eigenlips.study.pipeline.progress import Status

log = logging.getLogger(__name__)


class Study:
    """An existing study, opened from its folder.

    The folder is a BIDS data set. Responses are in ``sub-*``; all that can be made again is
    under ``derivatives``, ``stimuli`` and ``results``. Each method reads ``study.toml`` again if
    it has been edited.

    Parameters
    ----------
    folder : path
        The study's folder, or its ``study.toml``. `Study.create` makes a new one.

    Attributes
    ----------
    settings : Settings
        What ``study.toml`` says, as in ``study.settings.coder.resolution``.
    root, file : Path
        The folder, and its ``study.toml``.
    recordings : Path
        The folder of videos.
    labels : Path
        The folder of TextGrids that were found from the sound, which the user may correct.
    marks : Path
        The file of what was marked, accepted and dropped on the contact sheet.
    clips, coders, stimuli, results : Path
        The folders of the mouth clips, the coders, the stimulus files and the results.
    manifest, practice : Path
        The tables of the test stimuli and of the practice stimuli.
    report : Path
        ``results/report.html``.

    Examples
    --------
    >>> study = eigenlips.Study("demo")
    >>> study.build()
    >>> study.status().steps["analyze"]
    'done'
    >>> study.load_clips()
    <... clips of 1 talker (synthetic), ... words, ... min>
    """

    def __init__(self, folder: StrPath) -> None:
        folder = as_path("The study", folder).absolute()
        self.root = folder.parent if folder.name == "study.toml" else folder
        self.file = self.root / "study.toml"
        if not self.file.is_file():
            raise InputError(
                f"{self.root} is not a study: it has no study.toml. "
                "Make one with `eigenlips init STUDY --recordings DIR`."
            )
        self._read_settings()

        self.labels = self.path("labels")
        self.marks = self.path("marks.json")
        self.clips = self.path("derivatives/clips")
        self.clip_index = self.clips / "index.json"
        self.contours = self.path("derivatives/contours")
        self.coders = self.path("derivatives/coders")
        self.coder_index = self.coders / "index.json"
        self.stimuli = self.path("stimuli")
        self.manifest = self.stimuli / "manifest.csv"
        self.practice = self.stimuli / "practice.csv"
        self.machine_trials = self.path("derivatives/machine/trials.csv")
        self.added_machines = self.path("derivatives/machine/added")
        self.simulated_trials = self.path("derivatives/simulated/trials.csv")
        self.results = self.path("results")
        self.import_results = self.path("results/import")
        self.coder_results = self.path("results/coder")
        self.report = self.results / "report.html"

    @classmethod
    def create(
        cls, folder: StrPath, recordings: StrPath, *, design: str = "brooke-2", **settings: Any
    ) -> Study:
        """Start a study, as ``eigenlips init`` does.

        Parameters
        ----------
        folder : path
            Where it goes.
        recordings : path
            The folder of videos and their labels.
        design : str
            The design to start from, as ``init --design`` names it.
        **settings
            Keys and tables of ``study.toml``, as in ``stimuli={"assignment": "rotated"}``.

        Returns
        -------
        Study
        """
        return eigenlips.study.init(folder, recordings, design=design, **settings)

    def __repr__(self) -> str:
        return f"Study({str(self.root)!r})"

    def __fspath__(self) -> str:
        return str(self.root)

    def _repr_html_(self) -> str:
        """Show the design and the status in a notebook."""
        try:
            state = str(self.status())
        except InputError as error:
            state = str(error)
        conditions = ", ".join(condition.name for condition in self.settings.stimuli.crossed)
        return (
            f"<p><b>Study {html.escape(self.root.name)}</b>: {html.escape(conditions)}</p>"
            f'<pre style="white-space: pre-wrap">{html.escape(state)}</pre>'
        )

    # Steps

    def status(self) -> Status:
        """Say what is done, what is out of date and what comes next, changing nothing.

        Returns
        -------
        Status
        """
        return eigenlips.study.status(self._as_now())

    def build(self, *, report: Callable[[str], None] | None = None) -> None:
        """Run every out-of-date step of import, code, stimuli, recognize and analyze.

        Parameters
        ----------
        report : callable, optional
            Gets a line for each step, as `print` does. By default they are logged.
        """
        eigenlips.study.build(self._as_now(), report=report or log.info)

    def import_recordings(self) -> Clips:
        """Find the mouths and the words in the recordings, unless that is up to date.

        Returns
        -------
        Clips
        """
        eigenlips.study.run_step(self._as_now(), "import")
        return self.load_clips()

    def review(self, *, browser: bool = True) -> str:
        """Serve the contact sheet to this computer's browser, until Finish is pressed there.

        Parameters
        ----------
        browser : bool
            Whether to open the page. Its address is printed in any case.

        Returns
        -------
        str
            How many recordings are marked.
        """
        return eigenlips.study.review(self._as_now(), browser=browser)

    def code(self) -> Coders:
        """Bring the coders up to date, and first the clips.

        Returns
        -------
        Coders
        """
        eigenlips.study.run_step(self._as_now(), "code")
        return self.load_coders()

    def make_stimuli(self) -> pd.DataFrame:
        """Bring the stimulus files up to date, and first the clips and the coders.

        Returns
        -------
        DataFrame
            The manifest.
        """
        eigenlips.study.run_step(self._as_now(), "stimuli")
        return self.load_manifest()

    def simulate(self, subjects: int = 10) -> str:
        """Replace the simulated observers' trials.

        Parameters
        ----------
        subjects : int
            How many observers watch the stimuli.

        Returns
        -------
        str
            The step's summary.
        """
        return eigenlips.study.run_step(self._as_now(), "simulate", subjects=subjects)

    def recognize(
        self, model: Any = None, *, name: str | None = None, matched: bool = False
    ) -> str:
        """Have the machines answer the stimuli, unless that is up to date, or add one of your own.

        Parameters
        ----------
        model : path, class or object, optional
            Your own machine, as for `eigenlips.study.add_machine`.
        name : str, optional
            What it is called in the tables.
        matched : bool
            Whether it also answers after training on pictures like the stimulus.

        Returns
        -------
        str
            A summary, with each machine's score.
        """
        if model is None and (name or matched):
            raise InputError(
                "name and matched go with a model of your own. For ours, set [machine] matched."
            )
        if model is None:
            return eigenlips.study.run_step(self._as_now(), "recognize")
        return eigenlips.study.add_machine(self._as_now(), model, name=name, matched=matched)

    def analyze(self) -> Results:
        """Analyse every observer's trials, and write the tables, figures and report.

        Returns
        -------
        Results
        """
        from eigenlips.study.steps.results import update_results

        return update_results(self._as_now())

    # People

    def check_display(self, **options: Any) -> str:
        """Try this booth's screen with the study's size, frame rates and fonts.

        Parameters
        ----------
        **options
            Those of `check_display`, such as ``windowed``.

        Returns
        -------
        str
            The refresh rate, and the late frames of a trial run.
        """
        return eigenlips.study.check_display(self._as_now(), **options)

    def calibrate(self, read_meter: Callable[[], float]) -> str:
        """Play the study's noise, and store a sound level meter's reading for this booth.

        Parameters
        ----------
        read_meter : callable
            Called while the noise plays. It returns the reading, in dB SPL.

        Returns
        -------
        str
            The level of the noise, and of the loudest stimulus.
        """
        return eigenlips.study.calibrate(self._as_now(), read_meter)

    def run_sitting(self, subject: str, **options: Any) -> str:
        """Run one subject's sitting, or the rest of it.

        Parameters
        ----------
        subject : str
            The id, such as ``"01"``.
        **options
            Those of `run_sitting`: ``session``, ``windowed`` and ``trigger``.

        Returns
        -------
        str
            How far the subject came.
        """
        return eigenlips.study.run_sitting(self._as_now(), subject, **options)

    def run_pilot(self, **options: Any) -> str:
        """Run a whole sitting that stores nothing, and so leaves the study free to change.

        Parameters
        ----------
        **options
            Those of `run_pilot`, such as ``windowed``.

        Returns
        -------
        str
            The share of words right in each condition or track.
        """
        return eigenlips.study.run_pilot(self._as_now(), **options)

    def merge(self, booth: Study | StrPath, *, rename: Mapping[str, str] | None = None) -> str:
        """Add the subjects and trials that only a copy of this study has.

        Parameters
        ----------
        booth : Study or path
            The copy. It is only read.
        rename : dict of str to str, optional
            New ids for the copy's subjects, for when two people were given one id.

        Returns
        -------
        str
            A line for each of the copy's subjects.
        """
        return eigenlips.study.merge_studies(self._as_now(), booth, rename=rename)

    def export(self, folder: StrPath | None = None, **options: Any) -> str:
        """Copy the stimuli as MP4, for other experiment programs.

        Parameters
        ----------
        folder : path, optional
            By default, ``derivatives/export``.
        **options
            Those of `export_study`, such as ``width``.

        Returns
        -------
        str
            What was written.
        """
        return eigenlips.study.export_study(self._as_now(), folder, **options)

    def share(self, folder: StrPath, **options: Any) -> str:
        """Write what a reader needs to repeat the analysis, and nothing private.

        Parameters
        ----------
        folder : path
            A new or empty folder.
        **options
            Those of `share_study`, such as ``stimuli``.

        Returns
        -------
        str
            What was shared.
        """
        return eigenlips.study.share_study(self._as_now(), folder, **options)

    def export_online(self, folder: StrPath | None = None, **options: Any) -> str:
        """Write a folder that runs the study in a browser.

        Parameters
        ----------
        folder : path, optional
            By default, ``derivatives/online``.
        **options
            Those of `export_online`, such as ``jspsych``.

        Returns
        -------
        str
            What was written, and what to do with it.
        """
        return eigenlips.study.export_online(self._as_now(), folder, **options)

    def merge_online(self, *results: StrPath, rename: Mapping[str, str] | None = None) -> str:
        """Add the subjects and trials that the browser's results have, and the study lacks.

        Parameters
        ----------
        *results, rename
            As for `merge_online`.

        Returns
        -------
        str
            A line for each sitting in the results.
        """
        return eigenlips.study.merge_online(self._as_now(), *results, rename=rename)

    # Other settings

    def variant(self, folder: StrPath | None = None, **settings: Any) -> Study:
        """Make a study of the same recordings with some settings changed, and no subjects.

        It starts from this study's clips, coders and stimuli, so that only what the changes bear
        on is made again. This study is left as it is.

        Parameters
        ----------
        folder : path, optional
            By default, one for these settings under ``derivatives/variants``.
        **settings
            Keys and tables of ``study.toml``, as in ``coder={"resolution": [16, 12]}``. What a
            table leaves out stays as it is here.

        Returns
        -------
        Study
            Not yet built. The same call gives the same study again.

        Examples
        --------
        >>> small = eigenlips.Study("demo").variant(coder={"resolution": [16, 12]})
        >>> small.status().steps["import"], small.status().steps["code"]
        ('done', 'out of date: resolutions was [[32, 24]]')
        """
        from eigenlips.study.variants import make_variant

        return make_variant(self._as_now(), folder, settings)

    def sweep(self, values: Mapping[str, Iterable[Any]], *, simulate: int = 0) -> pd.DataFrame:
        """Score the machines in a `variant` for every combination of some settings' values.

        Parameters
        ----------
        values : dict of str to list
            The values to try, by setting, as in ``{"coder.resolution": [[16, 12], [32, 24]]}``.
        simulate : int
            How many simulated observers also watch each variant.

        Returns
        -------
        DataFrame
            The variants' accuracy tables, with a column for each of those settings, and the
            variant's folder under ``study``.
        """
        from eigenlips.study.variants import sweep

        return sweep(self._as_now(), values, simulate=simulate)

    # What the steps made

    def load_clips(self) -> Clips:
        """Read the mouth clips of the last import.

        Returns
        -------
        Clips
        """
        return eigenlips.study.load_clips(self._as_now())

    def load_coders(self) -> Coders:
        """Read the fitted coders, and the split that they were fitted on.

        Returns
        -------
        Coders
        """
        return eigenlips.study.load_coders(self._as_now())

    def load_renderer(self) -> Renderer:
        """Return what makes this study's stimuli, for tokens and conditions of any choice.

        Returns
        -------
        Renderer
        """
        return eigenlips.study.load_renderer(self._as_now())

    def load_manifest(self) -> pd.DataFrame:
        """Read the table of the stimuli.

        Returns
        -------
        DataFrame
            As `eigenlips.stimuli.read_manifest` gives it.
        """
        from eigenlips.study.records.seen import read_unedited

        return read_unedited(self._as_now(), self.manifest)

    def load_responses(self) -> pd.DataFrame:
        """Read every person's trials.

        Returns
        -------
        DataFrame
            As `read_responses` gives them.
        """
        return eigenlips.study.read_responses(self._as_now())

    def load_trials(self) -> pd.DataFrame:
        """Read the trials of people, simulated observers and machines, and log any caveat.

        Returns
        -------
        DataFrame
            A trial table, for `eigenlips.analysis.contrast` and the like.
        """
        trials, notes = eigenlips.study.study_trials(self._as_now())
        for note in notes:
            log.warning(note)
        return trials.reset_index(drop=True)

    def load_results(self) -> Results:
        """Analyse the trials as they stand, and write nothing.

        Returns
        -------
        Results
        """
        return eigenlips.study.load_results(self._as_now())

    # Files

    def path(self, relative: str) -> Path:
        """Return a path in the study, and refuse one that a link would lead out of it.

        Parameters
        ----------
        relative : str
            From the study's folder.

        Returns
        -------
        Path
        """
        return inside(self.root, relative, named_in=self.root)

    def events_files(self) -> list[Path]:
        """Find the events file of every sitting that has begun.

        Returns
        -------
        list of Path
        """
        folders = ("sub-*/beh", "sub-*/ses-*/beh")
        return sorted(path for f in folders for path in self.root.glob(f"{f}/sub-*_events.tsv"))

    def response_files(self) -> list[Path]:
        """Find the events files that hold a test response. Any one freezes the stimuli.

        Returns
        -------
        list of Path
        """
        return [path for path in self.events_files() if holds_responses(path)]

    def _read_settings(self) -> None:
        content = self.file.read_bytes()
        settings = read_settings(self.file)
        recordings = (self.root / settings.recordings).resolve()
        check_apart(self.root, recordings)
        self._content, self.settings, self.recordings = content, settings, recordings

    def _as_now(self) -> Study:
        """Return this study, with any edits to ``study.toml``, as a notebook's user expects."""
        if self.file.read_bytes() != self._content:
            self._read_settings()
        return self


def names_a_study(path: Path) -> bool:
    """Tell whether a path that may be a table's or a study's is meant as a study's."""
    return path.is_dir() or path.name == "study.toml"


def study_at(recordings: Study | StrPath) -> Study | None:
    """Return the study that was given in place of recordings, if one was."""
    if isinstance(recordings, Study):
        return recordings
    path = as_path("recordings", recordings)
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
