"""A whole set of stimuli: each item in its conditions, rendered to files."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from eigenlips import parallel
from eigenlips.conditions import Condition
from eigenlips.corpus.clips import Clip, Token
from eigenlips.errors import InputError
from eigenlips.stimuli.design.items import Item
from eigenlips.stimuli.design.layout import Showing, lay_out
from eigenlips.stimuli.manifest import COLUMNS, manifest_row, with_checksums, with_factors
from eigenlips.stimuli.rendering import Rendered, Renderer
from eigenlips.stimuli.settings import StimulusSettings
from eigenlips.stimuli.transforms import transform
from eigenlips.stimuli.transforms.scene import Scene
from eigenlips.stimuli.videos import encode_dubs

_FEWEST_BATCHES = 16  # so that every core has some
_MOST_FILES = 200  # in a batch. A process is sent the renderer with each.
_MOST_FOR_THREADS = 1000  # files; beyond that, processes repay the second that they take to start

_Job = tuple[Item, list[Showing]]
"""An item with all its showings, which share its decoded frames and sound."""

log = logging.getLogger(__name__)


def render_set(
    item_sets: Sequence[Sequence[Item]],
    practice_items: Sequence[Item],
    renderer: Renderer,
    settings: StimulusSettings,
    folder: Path,
    *,
    track: str | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Write a file for each item in each of its conditions.

    Parameters
    ----------
    item_sets, practice_items
        As `draw_items` gives them.
    renderer : Renderer
        Holds the coders.
    settings : StimulusSettings
        The design.
    folder : Path
        Where the files go.
    track : str, optional
        The factor that adaptive tracks vary.

    Returns
    -------
    manifest, practice : DataFrame
        A row for each file, in the order of their names.
    """
    _check_channels(renderer, settings.crossed)
    _mention_idle_blurs(renderer, settings.crossed, item_sets[0][0].tokens[0])
    showings = defaultdict(list)
    for showing in lay_out(settings, track).showings:
        showings[showing.item_set].append(showing)
    tested = [(item, showings[n]) for n, items in enumerate(item_sets) for item in items]
    for_practice = [Showing(condition, 0, None) for condition in settings.practice_conditions]
    jobs = tested + [(item, for_practice) for item in practice_items]

    _prepare_long_takes(renderer, jobs)
    few = sum(len(showings) for _, showings in jobs) <= _MOST_FOR_THREADS
    per_batch = max(1, min(len(jobs) // _FEWEST_BATCHES, _MOST_FILES // len(showings[0])))
    batches = [jobs[start : start + per_batch] for start in range(0, len(jobs), per_batch)]
    work = partial(_render, renderer, folder)
    done = parallel.each(work, batches, title="Rendering", threads=few)
    table = pd.DataFrame([row for rows in done for row in rows], columns=COLUMNS)
    table = with_checksums(with_factors(table, settings.versions))
    n_tested = len(table) - len(practice_items) * len(for_practice)
    return table[:n_tested].sort_values("stim_file"), table[n_tested:].sort_values("stim_file")


def _check_channels(renderer: Renderer, conditions: Sequence[Condition]) -> None:
    for condition in conditions:
        if condition.channels is None:
            continue
        for talker in {talker for talker, _ in renderer.codings}:
            rank = len(renderer.coding(talker or "", condition).eigenlips)
            if condition.channels > rank:
                raise InputError(
                    f"{condition.name} needs {condition.channels} channels, but the rank of the "
                    f"training images is {rank}. Ask for fewer channels, raise the resolution, "
                    "or add recordings."
                )


def _mention_idle_blurs(renderer: Renderer, conditions: Sequence[Condition], token: Token) -> None:
    for condition in dict.fromkeys(each.but(snr=None) for each in conditions if each.blur):
        finest = Scene(token.clip, token.span, condition, renderer).mouth_width / 2
        if condition.blur and condition.blur > finest:
            log.warning(
                "The pixels of %s hold only %.1f cycles a mouth's width, so they limit it more "
                "than its blur does. Give it a finer resolution.",
                condition.name,
                finest,
            )


def _prepare_long_takes(renderer: Renderer, jobs: Sequence[_Job]) -> None:
    """Have each take cut again or tracked once, or all the workers that need it would do that."""
    tokens: dict[tuple[Clip, Condition], list[Token]] = defaultdict(list)
    for item, showings in jobs:
        for source in dict.fromkeys(_stored_source(renderer, s.condition) for s in showings):
            if source:
                for token in item.tokens:
                    tokens[token.clip, source].append(token)
    scenes = [
        Scene(clip, shown[0].span, source, renderer)
        for (clip, source), shown in tokens.items()
        if len({token.utterance for token in shown}) > 1
    ]
    parallel.each(_prepare, scenes, title="Reading recordings", threads=True)


def _stored_source(renderer: Renderer, condition: Condition) -> Condition | None:
    """Return the plainest picture that needs the same of a recording, if more than its clip."""
    if condition.picture in ("outline", "points"):
        return Condition(picture="outline")
    view = renderer.view(condition)
    if not view.is_recut or condition.picture == "still":
        return None
    picture = view.version or "original"
    return Condition(picture=picture, resolution=view.size, region=view.region, colour=view.colour)


def _prepare(scene: Scene) -> None:
    transform(scene)


def _render(renderer: Renderer, folder: Path, jobs: Sequence[_Job]) -> list[dict[str, object]]:
    rows = []
    for item, showings in jobs:
        lists = defaultdict(list)
        for showing in showings:
            lists[showing.condition].append(showing.list_number)
        for condition, rendered, content in _encode(renderer, item, lists):
            coded_as = condition if condition.channels else Condition()
            coding = renderer.coding(item.tokens[0].clip.talker, coded_as)
            checksum = hashlib.sha256(content).hexdigest()
            for list_number in lists[condition]:
                row = manifest_row(item, condition, list_number, coding, rendered, checksum)
                (folder / str(row["stim_file"])).write_bytes(content)
                rows.append(row)
    return rows


def _encode(
    renderer: Renderer, item: Item, conditions: Iterable[Condition]
) -> Iterator[tuple[Condition, Rendered, bytes]]:
    """Yield an item's file in each condition. Those that differ only in sound share the rest."""
    by_picture = defaultdict(list)
    for condition in conditions:
        by_picture[condition.but(snr=None)].append(condition)
    for alike in by_picture.values():
        dubs = list(renderer.render_each(item, alike))
        sounds, sample_rate = [dub.sound for dub in dubs], max(dub.sample_rate for dub in dubs)
        contents = encode_dubs(dubs[0].frames, dubs[0].fps, sounds, sample_rate)
        yield from zip(alike, dubs, contents, strict=True)
