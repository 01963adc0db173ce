"""A folder of results: the tables, the figures and ``report.html``."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from eigenlips import __version__
from eigenlips.analysis.report import wording
from eigenlips.analysis.report.clips import shown_clips
from eigenlips.analysis.report.figures import FIGURES
from eigenlips.analysis.report.findings import findings
from eigenlips.analysis.results import Results
from eigenlips.analysis.trials.scored import ALL, present
from eigenlips.figures import save_figure, style
from eigenlips.files import StrPath
from eigenlips.outputs import deliver
from eigenlips.pages import data_uri, write_page
from eigenlips.tables import write_table

REPORT = "report.html"
_RESULT_NAMES = r"\w+\.(csv|html)|figures/\w+\.(png|pdf)"
_FIXED = ("accuracy", "contrasts", "consistency")  # written even when they have no rows


def write_results(
    results: Results, folder: StrPath, *, inputs: Sequence[Path] = (), overwrite: bool = False
) -> Path:
    """Write the tables, figures and report into `folder`, and return the report's path.

    Earlier results there are replaced, and those that no longer apply are removed. Any other file
    is left alone, as is a result that has since been edited, unless `overwrite` is set. The
    `inputs` are never touched.
    """
    folder = Path(folder)
    with TemporaryDirectory() as temporary:
        staged = Path(temporary)
        files = []
        for name, table in results.tables.items():
            if len(table) or name in _FIXED:
                taken = (path := folder / f"{name}.csv").exists() and any(
                    map(path.samefile, inputs)
                )
                files.append(f"{name}{'_scored' if taken else ''}.csv")
                write_table(staged / files[-1], table)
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


def _write_figures(results: Results, folder: Path) -> dict[str, str]:
    images = {}
    with style():
        for name, draw in FIGURES.items():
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
        images=images,
        compared=compared,
        clips=clips,
        files=files,
        w=wording,
        ALL=ALL,
        version=__version__,
    )
