"""The `stimuli` step: draw the items, render them, and guard a set that subjects have seen."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from eigenlips import parallel
from eigenlips.conditions import Condition
from eigenlips.errors import InputError
from eigenlips.files import scratch_folder, sha256
from eigenlips.stimuli.design.items import Item, draw_items
from eigenlips.stimuli.design.layout import lay_out
from eigenlips.stimuli.design.pool import Pool
from eigenlips.stimuli.manifest import COLUMNS, describe, name_pattern, read_manifest
from eigenlips.stimuli.rendering import Renderer
from eigenlips.stimuli.videos import encode_stimulus, frame_rate
from eigenlips.study.folder import Study
from eigenlips.study.steps.coders import Coders, gather_pool, load_coders
from eigenlips.tables import read_rows, write_table

Job = tuple[Item, Condition, int | None]

_BATCH = 25  # files a task


def load_renderer(study: Study) -> Renderer:
    """Return what makes the study's stimuli, for tokens of the caller's choice."""
    return make_renderer(study, gather_pool(study), load_coders(study))


def make_renderer(study: Study, pool: Pool, coders: Coders) -> Renderer:
    """`load_renderer`, for a caller that has the pool and the coders already."""
    settings = study.settings.stimuli
    rates = Counter(utterance.clip.fps for utterance in pool.utterances)
    return Renderer(
        coders.codings,
        study.settings.coder.resolution,
        fps=float(frame_rate(settings.fps or rates.most_common(1)[0][0])),
        hold=settings.hold,
        whole_length=settings.length if pool.whole else None,
    )


def render_study(study: Study) -> str:
    """Render every item in every condition, and write the manifest.

    Once a subject has begun, this only restores the set that was shown.
    """
    pool, coders = gather_pool(study), load_coders(study)
    if coders.train | coders.test != set(pool.pieces):
        raise InputError(
            f"The coders of {study.root} were fitted on other recordings. Run `eigenlips code`."
        )
    renderer = make_renderer(study, pool, coders)
    _check_channels(study, renderer)
    settings = study.settings.stimuli
    try:
        sets, practice = draw_items(pool, coders.test, settings, seed=study.settings.seed)
    except InputError as error:
        raise InputError(f"{study.file}: {error}") from None
    jobs: list[Job] = [
        (item, showing.condition, showing.list_number)
        for showing in lay_out(settings).showings
        for item in sets[showing.item_set]
    ]
    n_tested = len(jobs)
    jobs += [(item, Condition(), None) for item in practice]

    with scratch_folder(study.stimuli) as staging:
        batches = [jobs[start : start + _BATCH] for start in range(0, len(jobs), _BATCH)]
        work = partial(_render, renderer, staging)
        done = parallel.each(work, batches, title="Rendering", threads=True)
        table = pd.DataFrame([row for rows in done for row in rows], columns=COLUMNS)
        seen = bool(study.response_files())
        if seen:
            _check_unchanged(study, set(table["stim_file"]))
        n_written = _install(study, staging, table, n_tested)

    if seen:
        return f"Subjects have seen these stimuli, so they stay. Restored {n_written} files."
    kind = "whole utterances" if pool.whole else "spliced" if settings.length > 1 else "words"
    return (
        f"Rendered {n_tested} stimuli ({kind}) in {len(settings.crossed)} conditions, and "
        f"{len(practice)} for practice, into {study.stimuli.name}/."
    )


def _check_channels(study: Study, renderer: Renderer) -> None:
    for condition in study.settings.stimuli.crossed:
        for talker in {talker for talker, _ in renderer.codings}:
            rank = len(renderer.coding(talker or "", condition).eigenlips)
            if (condition.channels or 0) > rank:
                raise InputError(
                    f"{study.file}: {condition.name} needs {condition.channels} channels, but the "
                    f"rank of the training images is {rank}. Ask for fewer channels, raise the "
                    "resolution, or add recordings."
                )


def _render(renderer: Renderer, folder: Path, jobs: Sequence[Job]) -> list[dict[str, object]]:
    rows = []
    for item, condition, list_number in jobs:
        rendered = renderer.render(item.tokens, condition)
        content = encode_stimulus(rendered.frames, rendered.fps)
        coding = renderer.coding(item.tokens[0].clip.talker, condition)
        checksum = hashlib.sha256(content).hexdigest()
        rows.append(describe(item, condition, list_number, coding, rendered, checksum))
        (folder / str(rows[-1]["stim_file"])).write_bytes(content)
    return rows


def _check_unchanged(study: Study, names: set[str]) -> None:
    """Refuse a set other than the one that was shown. A file's name stands for its checksum."""
    try:
        tables = [read_manifest(path) for path in (study.manifest, study.practice)]
        same = names == {name for table in tables for name in table["stim_file"]}
    except InputError:  # the tables are lost too, so the videos and the responses must tell
        known = {path.name for path in study.stimuli.glob(name_pattern())}
        for path in study.response_files():
            columns, rows = read_rows(path, ["stim_file"])
            known |= {cells[columns.index("stim_file")] for _, cells in rows}
        same = known - {"n/a"} <= names
    if not same:
        raise InputError(
            f"Subjects have seen the stimuli of {study.root}, and the present settings and "
            "recordings would give other ones, so nothing was changed. Undo the change, or make "
            "a new study with `eigenlips init`. `eigenlips analyze` works meanwhile."
        )


def _install(study: Study, staging: Path, table: pd.DataFrame, n_tested: int) -> int:
    """Put the files in place, then the tables, then remove the old set. Count what was new.

    Another stimulus has another name, so a kill at any point leaves the manifest's set whole.
    """
    n_written = 0
    for name, checksum in sorted(zip(table["stim_file"], table["sha256"], strict=True)):
        path = study.stimuli / name
        if not path.is_file() or sha256(path) != checksum:
            (staging / name).replace(path)
            path.touch()  # or the files' dates would tell the order of the conditions
            n_written += 1
    write_table(study.practice, table[n_tested:].sort_values("stim_file"))
    write_table(study.manifest, table[:n_tested].sort_values("stim_file"))
    names = set(table["stim_file"])
    for path in study.stimuli.glob(name_pattern()):
        if path.name not in names:
            path.unlink()
    return n_written
