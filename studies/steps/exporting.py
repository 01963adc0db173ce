"""`export`: a study's stimuli for other experiment programs, and a GIF for talks."""

from dataclasses import replace
from itertools import chain
from pathlib import Path

from eigenlips.conditions import Condition
from eigenlips.errors import InputError
from eigenlips.files import StrPath
from eigenlips.stimuli.design.items import draw_items
from eigenlips.stimuli.export.copies import enlarged_size, write_gif
from eigenlips.stimuli.export.programs import WIDTH, export_set
from eigenlips.stimuli.manifest import read_manifest
from eigenlips.study.folder import Study, as_study
from eigenlips.study.pipeline.running import Report, locked, log, run_step
from eigenlips.study.steps.coders import gather_pool, load_coders
from eigenlips.study.steps.stimuli import make_renderer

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
    """Bring the stimuli up to date, and copy them to `folder` (``derivatives/export`` if None)."""
    study = as_study(study)
    folder = study.path("derivatives/export") if folder is None else Path(folder).resolve()
    if not 2 <= width <= _WIDEST:
        raise InputError(f"width is {width}, but it must be from 2 to {_WIDEST} pixels.")
    taken = (study.recordings, study.stimuli, study.clips, study.coders, study.results)
    if owner := next((path for path in taken if folder.is_relative_to(path.resolve())), None):
        raise InputError(
            f"{folder} lies in {owner}, where the study would take the copies for its own files. "
            "Choose another folder."
        )
    with locked(study):
        run_step(study, "stimuli", report=report)
        manifest, practice = read_manifest(study.manifest), read_manifest(study.practice)
        size = export_set(study.stimuli, manifest, practice, folder, width=width)
        _compare(study, folder / "conditions.gif")
    return (
        f"Exported {len(manifest)} stimuli and {len(practice)} for practice, at "
        f"{size[0]}x{size[1]}, to {folder}, with their tables and conditions.gif."
    )


def _compare(study: Study, path: Path) -> None:
    """Show one item in every coding: one that the coder has not seen, if there is one."""
    pool, coders = gather_pool(study), load_coders(study)
    renderer = make_renderer(study, pool, coders)
    sets, practice = draw_items(pool, coders.test, study.settings.stimuli, seed=study.settings.seed)
    item = max(
        chain(practice, *sets), key=lambda i: all(t.utterance in coders.test for t in i.tokens)
    )
    codings = dict.fromkeys(replace(c, items=None) for c in study.settings.stimuli.crossed)
    panels = {}
    for condition in sorted(codings, key=lambda c: c.channels or 0)[:_MOST_PANELS]:
        rendered = renderer.render(item.tokens, condition)
        panels[_caption(condition)] = rendered.frames, rendered.fps
    size = enlarged_size(renderer.resolution, _PANEL_WIDTH)
    write_gif(path, panels, size, "Synthetic talker" if item.tokens[0].clip.synthetic else "")


def _caption(condition: Condition) -> str:
    coding = f"{condition.channels} channels" if condition.channels else "Original"
    return ", ".join([coding, *condition.name.split("-")[2 if condition.channels else 1 :]])
