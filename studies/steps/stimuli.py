"""The `stimuli` step: draw the items, render them, and guard a set that subjects have seen."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import pandas as pd

from eigenlips.coding.codings import Coders
from eigenlips.coding.views import Footage
from eigenlips.conditions import DRAWINGS, Condition, as_condition
from eigenlips.corpus.media.containers import clip_name, find_recordings
from eigenlips.corpus.media.writing import frame_rate
from eigenlips.errors import InputError
from eigenlips.stimuli.design.dealing import draw_items
from eigenlips.stimuli.design.items import Item
from eigenlips.stimuli.design.pool import Pool
from eigenlips.stimuli.manifest import name_pattern
from eigenlips.stimuli.mouth_widths import MouthWidths, has_fixed_window
from eigenlips.stimuli.rendering import Renderer
from eigenlips.stimuli.rests import find_rests
from eigenlips.stimuli.sets import render_set
from eigenlips.stimuli.videos import Stimulus, read_stimulus
from eigenlips.storage.files import StrPath, inside, scratch_folder, sha256
from eigenlips.storage.outputs import keep_edited
from eigenlips.storage.tables import read_rows, write_table
from eigenlips.study.coder_index import load_coders
from eigenlips.study.folder import Study, as_study
from eigenlips.study.pipeline.stamps import version_folders
from eigenlips.study.records.corrections import HOW_TO_CORRECT
from eigenlips.study.records.seen import is_as_written, read_unedited
from eigenlips.study.records.subjects import how_to_free
from eigenlips.study.steps.coders import VIEWS, gather_pool
from eigenlips.study.steps.importing import check_sources
from eigenlips.study.steps.sound import list_left_out, load_speech, make_mixer, tell_left_out

log = logging.getLogger(__name__)


def load_renderer(study: Study | StrPath) -> Renderer:
    """Return what makes the study's stimuli, for tokens of the caller's choice.

    Parameters
    ----------
    study : Study or path
        A study whose coders have been fitted, or its folder.

    Returns
    -------
    Renderer
        With the study's coders, resolution, frame rate and holds.
    """
    study = as_study(study)
    return make_renderer(study, gather_pool(study), load_coders(study))


def make_renderer(
    study: Study, pool: Pool, coders: Coders, items: Sequence[Item] | None = None
) -> Renderer:
    """`load_renderer`, for a caller that has the pool, the coders and perhaps all the items."""
    settings = study.settings.stimuli
    rates = Counter(utterance.clip.fps for utterance in pool.utterances)
    mixer = None
    if speech := load_speech(study, pool.utterances):
        mixer = make_mixer(study, speech, items or all_items(study, pool, coders))
    renderer = Renderer(
        coders.codings,
        study.settings.coder.resolution,
        fps=float(frame_rate(settings.fps or rates.most_common(1)[0][0])),
        hold=settings.hold,
        whole_length=settings.length if pool.whole else None,
        rests=find_rests(u for u in pool.utterances if u.name in coders.train),
        mixer=mixer,
        recut_codings=coders.recut,
        footage=_load_footage(study),
    )
    fixed = any(has_fixed_window(utterance.clip) for utterance in pool.utterances)
    drawn = any(condition.picture in DRAWINGS for condition in settings.crossed)
    measured = fixed and any(condition.blur for condition in settings.crossed)
    recut = any(renderer.view(condition).is_recut for condition in settings.crossed)
    if drawn or measured or recut:
        check_sources(study, [utterance.clip for utterance in pool.utterances])
    return _with_lips(renderer, study, pool, coders) if drawn or fixed else renderer


def _load_footage(study: Study) -> Footage:
    """Return what gives the study's clips in colour, with the face, or in another version."""
    versions = {}
    for name, folder in version_folders(study).items():
        if not folder.is_dir():
            raise InputError(
                f"{study.file}: there is no folder {folder}, which [stimuli.versions] gives for "
                f"{name!r}. Give a full path, or one from the study's folder."
            )
        if folder.is_relative_to(study.recordings):
            raise InputError(
                f"{study.file}: the version {name!r} lies among the recordings, so its videos "
                f"would count as further takes. Move {folder} out of {study.recordings}."
            )
        versions[name] = {clip_name(file, folder): file for file in find_recordings(folder)}
    return Footage(study.path(VIEWS), versions)


def _with_lips(renderer: Renderer, study: Study, pool: Pool, coders: Coders) -> Renderer:
    """Give a renderer the sources of lips that the study's drawings and fixed windows need."""
    from eigenlips.coding.training import share_utterances
    from eigenlips.recognition.tracking.outlines import TrackedLips

    tracked, estimated = TrackedLips(study.contours), None
    if any(condition.picture == "estimated" for condition in study.settings.stimuli.crossed):
        from eigenlips.recognition.lucey.outlines import EstimatedLips  # scikit-learn loads slowly

        shares = share_utterances(pool.utterances, coders.test, study.settings.coder.talkers)
        estimated = EstimatedLips.fit(shares, tracked)
    widths = MouthWidths(pool.utterances, tracked)
    return replace(renderer, tracked_lips=tracked, estimated_lips=estimated, mouth_widths=widths)


def conditions_of(study: Study, manifest: pd.DataFrame) -> dict[str, Condition]:
    """Return the condition that each name in a manifest stands for."""
    versions = study.settings.stimuli.versions
    return {name: as_condition(name, versions) for name in manifest["condition"].unique()}


def read_file(study: Study, file: str) -> Stimulus:
    """Read the stimulus that the manifest calls `file`."""
    return read_stimulus(inside(study.stimuli, file, named_in=study.manifest))


def draw_study_items(
    study: Study, pool: Pool, coders: Coders, *, warn: bool = False
) -> tuple[list[list[Item]], list[Item]]:
    """Return the study's sets of items, and its practice items."""
    speech = load_speech(study, pool.utterances)
    try:
        return draw_items(
            pool,
            coders.test,
            study.settings.stimuli,
            seed=study.settings.seed,
            track=study.settings.sitting.adaptive.factor,
            unheard=speech.left_out if speech else (),
            warn=warn,
        )
    except InputError as error:
        raise InputError(f"{study.file}: {error}{tell_left_out(speech)}") from None


def all_items(study: Study, pool: Pool, coders: Coders) -> list[Item]:
    """Return the study's practice items, and then those of every set."""
    item_sets, practice_items = draw_study_items(study, pool, coders)
    return list(chain(practice_items, *item_sets))


def render_study(study: Study) -> str:
    """Render every item in every condition, and write the manifest.

    Once a subject has begun, this only restores the set that was shown.
    """
    pool, coders = gather_pool(study), load_coders(study)
    if coders.train | coders.test != set(pool.pieces):
        raise InputError(
            f"The coders of {study.root} were fitted on other recordings. Run `eigenlips code`."
        )
    item_sets, practice_items = draw_study_items(study, pool, coders, warn=True)
    renderer = make_renderer(study, pool, coders, list(chain(practice_items, *item_sets)))
    settings, track = study.settings.stimuli, study.settings.sitting.adaptive.factor
    seen = bool(study.response_files())
    with scratch_folder(study.stimuli) as staging:
        try:
            manifest, practice = render_set(
                item_sets, practice_items, renderer, settings, staging, track=track
            )
        except InputError as error:
            raise InputError(f"{study.file}: {error}") from None
        files = pd.concat([manifest, practice]).set_index("stim_file")["sha256"].to_dict()
        if seen:
            _check_unchanged(study, set(files))
        # Another stimulus has another name, so a kill at any point leaves the manifest's set whole.
        n_written = _install_files(study, staging, files)
    for path, table in ((study.practice, practice), (study.manifest, manifest)):
        if not (seen and is_as_written(study, path)):
            _keep_if_edited(study, path)
            write_table(path, table)
    for path in study.stimuli.glob(name_pattern()):
        if path.name not in files:
            path.unlink()

    speech = renderer.mixer.speech if renderer.mixer else None
    list_left_out(study, speech)

    if seen:
        return f"Subjects have seen these stimuli, so they stay. Restored {n_written} files."
    kind = "whole utterances"
    if not pool.whole:
        kind = "spliced" if settings.length > 1 else "words"
    return (
        f"Rendered {len(manifest)} stimuli ({kind}) in {len(settings.crossed)} conditions, and "
        f"{len(practice)} for practice, into {study.stimuli.name}/.{tell_left_out(speech)}"
    )


def _check_unchanged(study: Study, names: set[str]) -> None:
    """Refuse a set other than the one that was shown. A file's name stands for its checksum."""
    try:
        tables = [read_unedited(study, path) for path in (study.manifest, study.practice)]
        same = names == {name for table in tables for name in table["stim_file"]}
    except InputError:  # the tables are lost or edited, so the videos and the responses must tell
        known = {path.name for path in study.stimuli.glob(name_pattern())}
        for path in study.response_files():
            columns, rows = read_rows(path, ["stim_file"])
            known |= {cells[columns.index("stim_file")] for _, cells in rows}
        same = known - {"n/a"} <= names
    if not same:
        raise InputError(
            f"Subjects have seen the stimuli of {study.root}, and the present settings and "
            "recordings would give other ones, so nothing was changed. Undo the change, or make "
            "a new study with `eigenlips init`. `eigenlips analyze` works meanwhile. "
            f"{how_to_free(study)}"
        )


def _install_files(study: Study, staging: Path, checksums: dict[str, str]) -> int:
    """Put the files in place, and count those that were not there already."""
    n_written = 0
    for name, checksum in sorted(checksums.items()):
        path = study.stimuli / name
        if not path.is_file() or sha256(path) != checksum:
            (staging / name).replace(path)
            path.touch()  # or the files' dates would tell the order of the conditions
            n_written += 1
    return n_written


def _keep_if_edited(study: Study, table: Path) -> None:
    if not table.is_file():
        return
    try:
        read_unedited(study, table)
    except InputError:
        keep_edited(table)
        log.warning("%s.", HOW_TO_CORRECT)
