"""Studies that differ from another in a few settings, and sweeps over those settings."""

import logging
import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from eigenlips.arguments import as_path
from eigenlips.errors import InputError
from eigenlips.storage.files import StrPath, fingerprint, is_clutter
from eigenlips.study.creating import check_free, write_study
from eigenlips.study.destinations import check_destination
from eigenlips.study.folder import Study, check_apart
from eigenlips.study.pipeline.running import locked, run_step
from eigenlips.study.settings import Settings, changed
from eigenlips.study.sound_inputs import noise_files
from eigenlips.study.steps.results import load_results

_INHERITED = (
    *("labels", "derivatives/clips", "results/import", "derivatives/contours"),
    *("derivatives/coders", "results/coder", "stimuli", "derivatives/machine"),
    *("derivatives/sound", "derivatives/views"),
)
_INHERITED_STAMPS = ("import", "code", "stimuli", "recognize")
_NO_SUBJECTS: dict[str, Any] = {"sitting": {"excluded": ()}, "analysis": {"groups": {}}}

log = logging.getLogger(__name__)


def make_variant(study: Study, folder: StrPath | None, changes: Mapping[str, Any]) -> Study:
    """Make or reopen a study with some settings changed. `Study.variant` describes it."""
    settings = _settings(study, changes)
    if settings.corrections != study.settings.corrections and "corrections" not in changes:
        log.warning(
            "The variant may have other items, so it has none of the study's [corrections]. Mend "
            "those label files, which it reads anew."
        )
    if folder is None:
        name = fingerprint(settings.model_dump_json(exclude_defaults=True))[:12]
        root = study.path(f"derivatives/variants/{name}")
    else:
        root = as_path("folder", folder).resolve()
    if (root / "study.toml").is_file() and root != study.root.resolve():
        earlier = Study(root)
        grown = {"stimuli": {"earlier"}}  # which its first build may have noted
        if earlier.settings.model_dump(exclude=grown) == settings.model_dump(exclude=grown):
            _inherit_corrections(study, earlier)
            return earlier
    check_free(root)
    check_destination(root, study)
    check_apart(root, study.recordings)
    variant = write_study(root, settings)
    with locked(study):
        for place in _INHERITED:
            _copy_folder(study, variant, place)
        _copy_file(study, variant, study.marks.name)
        for path in noise_files(variant).values():
            _copy_file(study, variant, path.relative_to(variant.root).as_posix())
        for step in _INHERITED_STAMPS:  # last, since a stamp vouches for the files
            _copy_file(study, variant, f"derivatives/steps/{step}.json")
    return variant


def sweep(study: Study, values: Mapping[str, Iterable[Any]], *, simulate: int) -> pd.DataFrame:
    """Score a variant for each combination of values. `Study.sweep` describes it."""
    if not isinstance(values, Mapping):
        raise InputError('Give the values to try by setting, as in {"seed": [1, 2, 3]}.')
    choices = {setting: _choices(setting, given) for setting, given in values.items()}
    points = [dict(zip(choices, chosen, strict=True)) for chosen in product(*choices.values())]
    for point in points:
        _settings(study, _as_tables(point))  # a mistake shows at once, and not after an hour
    run_step(study, "import")  # once, for every variant that crops alike

    tables = []
    for point in points:
        variant = make_variant(study, None, _as_tables(point))
        run_step(variant, "recognize")
        if simulate:
            run_step(variant, "simulate", subjects=simulate)
        accuracy = load_results(variant).tables["accuracy"]
        if not simulate:  # an earlier sweep may have left some
            accuracy = accuracy[accuracy["observer"] != "simulated"]
        labels = {setting: [_label(value)] * len(accuracy) for setting, value in point.items()}
        table = pd.concat([pd.DataFrame(labels, index=accuracy.index), accuracy], axis="columns")
        tables.append(table.assign(study=str(variant.root)))
    return pd.concat(tables, ignore_index=True)


def _settings(study: Study, changes: Mapping[str, Any]) -> Settings:
    moved = {"recordings": study.recordings.as_posix(), **_NO_SUBJECTS}
    folders = study.settings.stimuli.versions.items()
    moved["stimuli"] = {"versions": {name: (study.root / at).as_posix() for name, at in folders}}
    if "recordings" in changes:
        raise InputError("A variant has its study's recordings. For others, use Study.create.")
    if _may_draw_other_items(changes):  # corrections are of items, by their names
        moved["corrections"] = {"targets": {}, "dropped": ()}
    return changed(changed(study.settings, moved, study.file), changes, study.file)


def _may_draw_other_items(changes: Mapping[str, Any]) -> bool:
    coder = changes.get("coder")
    moves_the_split = isinstance(coder, Mapping) and "test_share" in coder
    return moves_the_split or not {"seed", "vocabulary", "mouth", "stimuli"}.isdisjoint(changes)


def _choices(setting: str, given: Iterable[Any]) -> list[Any]:
    if isinstance(given, np.ndarray):
        given = given.tolist()
    if isinstance(given, str) or not isinstance(given, Iterable) or not (choices := list(given)):
        raise InputError(f"The values of {setting} are {given!r}. Give a list of those to try.")
    return choices


def _as_tables(point: Mapping[str, Any]) -> dict[str, Any]:
    """Turn ``{"coder.channels": 5}`` into ``{"coder": {"channels": 5}}``."""
    tables: dict[str, Any] = {}
    for setting, value in point.items():
        *names, key = setting.split(".")
        table = tables
        for name in names:
            table = table.setdefault(name, {})
        table[key] = value
    return tables


def _label(value: Any) -> Any:
    """Return a value that a table can be grouped by, as it cannot by a list."""
    if isinstance(value, list | tuple):
        return tuple(map(_label, value))
    return str(value) if isinstance(value, Mapping) else value


def _inherit_corrections(study: Study, variant: Study) -> None:
    """Bring in the word times and marks that have been corrected since the variant was made."""
    if variant.response_files():
        return
    for path in (*study.labels.rglob("*.TextGrid"), *study.root.glob(study.marks.name)):
        relative = path.relative_to(study.root).as_posix()
        own = variant.path(relative)
        if not own.exists() or own.stat().st_mtime < path.stat().st_mtime:
            _copy_file(study, variant, relative)


def _copy_folder(study: Study, variant: Study, place: str) -> None:
    for path in study.path(place).rglob("*"):
        if not is_clutter(path.name):
            _copy_file(study, variant, path.relative_to(study.root).as_posix())


def _copy_file(study: Study, variant: Study, relative: str) -> None:
    source, target = study.path(relative), variant.path(relative)
    if not source.is_file():
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.suffix == ".npy":  # a clip is large and is never written to, so two can share it
        with suppress(OSError):
            os.link(source, target)
            return
    shutil.copy2(source, target)
