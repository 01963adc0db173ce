"""`export`: a study's stimuli for other experiment programs, and a GIF for talks."""

from pathlib import Path

from eigenlips.arguments import as_path, check_count
from eigenlips.conditions import Condition
from eigenlips.errors import InputError
from eigenlips.stimuli.export.copies import enlarged_size, write_gif
from eigenlips.stimuli.export.programs import FILES, WIDTH, export_set
from eigenlips.storage.files import StrPath, load_json
from eigenlips.storage.outputs import deliver, staging
from eigenlips.study.coder_index import load_coders
from eigenlips.study.destinations import check_destination
from eigenlips.study.folder import Study, as_study
from eigenlips.study.pipeline.running import Report, locked, log, run_step
from eigenlips.study.records.corrections import correct
from eigenlips.study.records.seen import read_unedited
from eigenlips.study.steps.coders import gather_pool
from eigenlips.study.steps.stimuli import all_items, make_renderer

_PANEL_WIDTH = 192
_MOST_PANELS = 24
_WIDEST = 4096


def export_study(
    study: Study | StrPath,
    folder: StrPath | None = None,
    *,
    width: int = WIDTH,
    report: Report = log.info,
) -> str:
    """Bring the stimuli up to date, and copy them for other experiment programs.

    Parameters
    ----------
    study : Study or path
        The study.
    folder : path, optional
        By default, the study's ``derivatives/export``. An earlier export there is replaced, and
        any other file is left alone.
    width : int
        The movies' width in pixels, to the nearest whole multiple of the finest resolution.
    report : callable
        Takes each line on what was done.

    Returns
    -------
    str
        A line on what was exported.
    """
    study = as_study(study)
    folder = study.path("derivatives/export") if folder is None else folder
    folder = as_path("folder", folder).resolve()
    check_width(width)
    check_destination(folder, study)
    if any((place / ".eigenlips-online.json").exists() for place in (folder, *folder.parents)):
        raise InputError(
            f"{folder} is part of a page for subjects, who could then read this export's answers. "
            "Choose another place with -o."
        )
    with locked(study), staging(folder) as staged:
        run_step(study, "stimuli", report=report)
        manifest, practice = (
            correct(read_unedited(study, path), study.settings.corrections)
            for path in (study.manifest, study.practice)
        )
        filter = study.settings.sitting.display.showing(study.settings.stimuli.crossed).filter
        size = export_set(study.stimuli, manifest, practice, staged, width=width, filter=filter)
        _write_comparison(study, staged / "conditions.gif")
        marker = folder / "export.json"  # how version 0.1.0 marked an export, which has no index
        if unindexed := marker.is_file():
            load_json(marker, "export", 1)
        deliver(staged, folder, "export", names=FILES, overwrite=unindexed)
        marker.unlink(missing_ok=True)
    return (
        f"Exported {len(manifest)} stimuli and {len(practice)} for practice, at "
        f"{size[0]}x{size[1]}, to {folder}, with their tables and conditions.gif."
    )


def check_width(width: int) -> None:
    """Refuse a width that no movie can have."""
    check_count("width", width)
    if not 2 <= width <= _WIDEST:
        raise InputError(f"width is {width}, but it must be from 2 to {_WIDEST} pixels.")


def _write_comparison(study: Study, path: Path) -> None:
    """Show one item in every picture: one that the coder has not seen, if there is one."""
    pool, coders = gather_pool(study), load_coders(study)
    items = all_items(study, pool, coders)
    renderer = make_renderer(study, pool, coders, items)
    unseen = [item for item in items if all(t.utterance in coders.test for t in item.tokens)]
    item = (unseen or items)[0]
    pictures = dict.fromkeys(c.but(snr=None, split="test") for c in study.settings.stimuli.crossed)
    shown = [c for c in pictures if c.picture != "none"] or list(pictures)
    panels = {}
    for condition in sorted(shown, key=lambda c: c.channels or 0)[:_MOST_PANELS]:
        rendered = renderer.render(item.tokens, condition)
        panels[_caption(condition)] = rendered.frames, rendered.fps
    size = enlarged_size(renderer.resolution, _PANEL_WIDTH)
    write_gif(path, panels, size, "Synthetic talker" if item.tokens[0].clip.synthetic else "")


def _caption(condition: Condition) -> str:
    """Return a picture in words, and the rest of its condition as the name spells it."""
    plain = Condition.of(picture=condition.picture, channels=condition.channels)
    rest = condition.name.removeprefix(plain.name).removeprefix("-")
    picture = f"{condition.channels} channels" if condition.channels else condition.picture
    return f"{picture.capitalize()}, {rest}" if rest else picture.capitalize()
