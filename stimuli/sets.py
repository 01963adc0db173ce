"""A whole set of stimuli: each item in its conditions, rendered to files."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from eigenlips import parallel
from eigenlips.conditions import Condition
from eigenlips.errors import InputError
from eigenlips.stimuli.design.items import Item, draw_items
from eigenlips.stimuli.design.layout import lay_out
from eigenlips.stimuli.design.pool import Pool
from eigenlips.stimuli.manifest import COLUMNS, describe
from eigenlips.stimuli.rendering import Renderer
from eigenlips.stimuli.settings import StimulusSettings
from eigenlips.stimuli.videos import encode_stimulus

_BATCH = 25  # files a task


@dataclass(frozen=True)
class _Job:
    item: Item
    condition: Condition
    list_number: int | None


def render_set(
    pool: Pool,
    test: frozenset[str],
    renderer: Renderer,
    settings: StimulusSettings,
    folder: Path,
    *,
    seed: int,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Draw the items of a design, and write a file for each in each of its conditions.

    Parameters
    ----------
    pool : Pool
        What items can be made of.
    test : frozenset of str
        The names of the utterances that the coders have not seen.
    renderer : Renderer
        Holds the coders.
    settings : StimulusSettings
        The design.
    folder : Path
        Where the files go.
    seed : int
        Decides the items.

    Returns
    -------
    manifest, practice : DataFrame
        A row for each file, in the order of their names.
    """
    _check_channels(renderer, settings.crossed)
    item_sets, practice_items = draw_items(pool, test, settings, seed=seed)
    tested = [
        _Job(item, showing.condition, showing.list_number)
        for showing in lay_out(settings).showings
        for item in item_sets[showing.item_set]
    ]
    jobs = tested + [_Job(item, Condition(), None) for item in practice_items]
    batches = [jobs[start : start + _BATCH] for start in range(0, len(jobs), _BATCH)]
    work = partial(_render, renderer, folder)
    done = parallel.each(work, batches, title="Rendering", threads=True)
    table = pd.DataFrame([row for rows in done for row in rows], columns=COLUMNS)
    manifest, practice = table[: len(tested)], table[len(tested) :]
    return manifest.sort_values("stim_file"), practice.sort_values("stim_file")


def _check_channels(renderer: Renderer, conditions: Sequence[Condition]) -> None:
    for condition in conditions:
        for talker in {talker for talker, _ in renderer.codings}:
            rank = len(renderer.coding(talker or "", condition).eigenlips)
            if (condition.channels or 0) > rank:
                raise InputError(
                    f"{condition.name} needs {condition.channels} channels, but the rank of the "
                    f"training images is {rank}. Ask for fewer channels, raise the resolution, "
                    "or add recordings."
                )


def _render(renderer: Renderer, folder: Path, jobs: Sequence[_Job]) -> list[dict[str, object]]:
    rows = []
    for job in jobs:
        rendered = renderer.render(job.item.tokens, job.condition)
        content = encode_stimulus(rendered.frames, rendered.fps)
        coding = renderer.coding(job.item.tokens[0].clip.talker, job.condition)
        checksum = hashlib.sha256(content).hexdigest()
        row = describe(job.item, job.condition, job.list_number, coding, rendered, checksum)
        (folder / str(row["stim_file"])).write_bytes(content)
        rows.append(row)
    return rows
