"""A folder of results: the tables, the figures and ``report.html``."""

from collections.abc import Sequence
from pathlib import Path

from eigenlips import __version__
from eigenlips.analysis.inference import jackknife
from eigenlips.analysis.measures import matrix_tests
from eigenlips.analysis.report import clips, wording
from eigenlips.analysis.report.figures import FIGURES
from eigenlips.analysis.report.figures.canvas import Drawing
from eigenlips.analysis.report.findings import findings
from eigenlips.analysis.report.items import list_items
from eigenlips.analysis.report.matrices import matrix_counts
from eigenlips.analysis.report.names import Names
from eigenlips.analysis.report.r_script import r_script
from eigenlips.analysis.report.references import references
from eigenlips.analysis.report.timing import timing_sentence
from eigenlips.analysis.results import Results
from eigenlips.analysis.trials.flags import says
from eigenlips.analysis.trials.scored import ALL
from eigenlips.arguments import as_path, as_paths
from eigenlips.presentation.figures import save_figure, style
from eigenlips.presentation.pages import figure_uri, write_page
from eigenlips.storage.files import StrPath, write_text
from eigenlips.storage.outputs import deliver, staging
from eigenlips.storage.tables import write_table

REPORT = "report.html"
_RESULT_NAMES = rf"\w+\.(csv|html|R)|figures/\w+\.(png|pdf|svg)|{clips.FOLDER}/\w+\.webm"
_WRITTEN_IF_EMPTY = ("accuracy", "effects", "contrasts", "consistency", "visemes")


def write_results(
    results: Results, folder: StrPath, *, inputs: Sequence[StrPath] = (), overwrite: bool = False
) -> Path:
    """Write the tables, figures and report into a folder.

    Earlier results there are replaced, and those that no longer apply are removed.

    Parameters
    ----------
    results : Results
    folder : path
    inputs : sequence of Path
        Files that are never touched. A table that would replace one gets ``_scored`` in its name.
        The report is named for them, unless it is of a study.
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
    folder, inputs = as_path("folder", folder), as_paths("inputs", inputs)
    with staging(folder) as staged:
        files = {}
        for name, table in results.tables.items():
            if len(table) or name in _WRITTEN_IF_EMPTY:
                files[name] = _file_name(name, folder, inputs)
                write_table(staged / files[name], table)
        files |= {name: name for name in _write_r_script(results, staged)}
        title = results.background.name or wording.listed((path.name for path in inputs), 3)
        _write_report(results, title or "Results", files, staged, folder)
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


def _write_figures(results: Results, names: Names, folder: Path) -> dict[str, Drawing]:
    drawings = {}
    with style():
        for name, draw in FIGURES.items():
            if drawing := draw(results, names):
                save_figure(drawing.figure, folder / name)
                drawings[name] = drawing
    return drawings


def _write_report(
    results: Results, title: str, files: dict[str, str], staged: Path, earlier: Path
) -> None:
    items = list_items(results)
    with clips.copying(items.stimuli if items else (), staged, earlier) as videos:
        names, found = Names(results.scores), findings(results)
        drawings = _write_figures(results, names, staged / "figures")
    # The page opens with the figure of its first answer, or else with the nearest to it.
    wanted = [finding.figure for finding in found[:1]]
    wanted += ["curves", "intelligibility", "accuracy"]
    write_page(
        staged / REPORT,
        "eigenlips.analysis.report",
        "report.html",
        title=title,
        results=results,
        names=names,
        findings=found,
        drawings=drawings,
        images={name: figure_uri(staged / "figures" / name) for name in drawings},
        main_figure=next((name for name in (*wanted, *drawings) if name in drawings), None),
        items=items,
        videos=videos,
        matrices=matrix_counts(results, names),
        timing=timing_sentence(results),
        files=files,
        references=references,
        says=says,
        jackknife=jackknife,
        matrix_tests=matrix_tests,
        w=wording,
        ALL=ALL,
        version=__version__,
    )
