"""A folder of results: the tables, the figures and ``report.html``."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from eigenlips import __version__
from eigenlips.analysis.report import wording
from eigenlips.analysis.report.clips import shown_clips
from eigenlips.analysis.report.figures import FIGURES, THRESHOLD_FIGURES
from eigenlips.analysis.report.findings import findings
from eigenlips.analysis.report.r_script import r_script
from eigenlips.analysis.report.timing import timing_sentence
from eigenlips.analysis.results import Results
from eigenlips.analysis.trials.cells import present
from eigenlips.analysis.trials.scored import ALL
from eigenlips.presentation.figures import save_figure, style
from eigenlips.presentation.pages import data_uri, write_page
from eigenlips.storage.files import StrPath, write_text
from eigenlips.storage.outputs import deliver
from eigenlips.storage.tables import write_table

REPORT = "report.html"
_RESULT_NAMES = r"\w+\.(csv|html|R)|figures/\w+\.(png|pdf|svg)"
_WRITTEN_IF_EMPTY = ("accuracy", "effects", "contrasts", "consistency", "visemes")


def write_results(
    results: Results, folder: StrPath, *, inputs: Sequence[Path] = (), overwrite: bool = False
) -> Path:
    """Write the tables, figures and report into a folder.

    Earlier results there are replaced, and those that no longer apply are removed.

    Parameters
    ----------
    results : Results
    folder : path
    inputs : sequence of Path
        Files that are never touched. A table that would replace one gets ``_scored`` in its name.
    overwrite : bool
        Whether a result may replace another file of its name, or one that has been edited.

    Returns
    -------
    Path
        That of ``report.html``.

    Examples
    --------
    >>> results = eigenlips.analysis.analyze(eigenlips.Study("demo"))
    >>> write_results(results, "my-results").name
    'report.html'
    """
    folder = Path(folder)
    with TemporaryDirectory() as temporary:
        staged = Path(temporary)
        files = []
        for name, table in results.tables.items():
            if len(table) or name in _WRITTEN_IF_EMPTY:
                files.append(_file_name(name, folder, inputs))
                write_table(staged / files[-1], table)
        files += _write_r_script(results, staged)
        _write_report(results, staged, _write_figures(results, staged / "figures"), files)
        deliver(
            staged,
            folder,
            "results",
            names=_RESULT_NAMES,
            last=REPORT,
            inputs=inputs,
            overwrite=overwrite,
        )
    return folder / REPORT


def _file_name(table: str, folder: Path, inputs: Sequence[Path]) -> str:
    path = folder / f"{table}.csv"
    is_an_input = path.exists() and any(map(path.samefile, inputs))
    return f"{table}_scored.csv" if is_an_input else path.name


def _write_r_script(results: Results, folder: Path) -> list[str]:
    """Write the script and the data that it reads, if there is a model, and return their names."""
    if not results.specifications:
        return []
    files = {panel: f"mixed_model_data_{panel}.csv" for panel in results.specifications}
    for panel, model in results.specifications.items():
        data = model.data.assign(synthetic=True) if results.synthetic else model.data
        write_table(folder / files[panel], data)
    write_text(folder / "mixed_model.R", r_script(results.specifications, files))
    return [*files.values(), "mixed_model.R"]


def _write_figures(results: Results, folder: Path) -> dict[str, str]:
    images = {}
    with style():
        for name, draw in (FIGURES if results.scores.fixed else THRESHOLD_FIGURES).items():
            if figure := draw(results):
                save_figure(figure, folder / name)
                images[name] = data_uri((folder / f"{name}.png").read_bytes(), "image/png")
    return images


def _write_report(results: Results, folder: Path, images: dict[str, str], files: list[str]) -> None:
    compared, clips = shown_clips(results)
    write_page(
        folder / REPORT,
        "eigenlips.analysis.report",
        "report.html",
        results=results,
        conditions=present(results.scores.trials["condition"]),
        findings=findings(results),
        timing=timing_sentence(results),
        images=images,
        compared=compared,
        clips=clips,
        files=files,
        w=wording,
        ALL=ALL,
        version=__version__,
    )
