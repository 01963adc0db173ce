"""The steps of a study: what each one reads, and what it makes."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eigenlips.study.folder import Study
from eigenlips.study.pipeline.coder_inputs import coder_inputs
from eigenlips.study.records.conflicts import other_tables
from eigenlips.study.settings import Settings
from eigenlips.study.sound_inputs import noise_files


@dataclass(frozen=True)
class Step:
    """One step. It is out of date when its settings, or a file that it reads or makes, change."""

    work: str
    """``module:function``, imported only when the step runs."""
    needs: tuple[str, ...]
    """The steps that must be up to date first, in order."""
    settings: Callable[[Settings], dict[str, Any]]
    """What it takes from ``study.toml``, as JSON values. A stamp that lacks one of them is from
    before that was added, and counts as having what the default settings give."""
    reads: Callable[[Study], list[Path]]
    makes: Callable[[Study], list[Path]]
    uses: tuple[str, ...] = ()
    """The steps whose results it takes if they are up to date, and leaves out otherwise."""
    method: int = 1
    """Raised when the same inputs may give another result than they did."""


def _tables(*names: str) -> Callable[[Settings], dict[str, Any]]:
    return lambda settings: settings.model_dump(mode="json", include=set(names))


def _stimuli_settings(settings: Settings) -> dict[str, Any]:
    tables = _tables("seed", "vocabulary", "stimuli")(settings)
    return tables | {"the adaptive factor": settings.sitting.adaptive.factor}


def _analysis_files(study: Study) -> list[Path]:
    others = (study.import_results, study.coder_results)
    return [
        path for path in study.results.glob("*") if path not in others and not path.is_symlink()
    ]


STEPS = {
    "import": Step(
        "eigenlips.study.steps.importing:import_study",
        needs=(),
        settings=_tables("vocabulary", "mouth"),
        reads=lambda s: [s.labels, s.marks],  # and the recordings, which lie outside the study
        makes=lambda s: [s.clips, s.import_results],
    ),
    "code": Step(
        "eigenlips.study.steps.coders:code_study",
        needs=("import",),
        settings=lambda settings: dict(coder_inputs(settings)),
        reads=lambda s: [s.clip_index],
        makes=lambda s: [s.coders, s.coder_results],
    ),
    "stimuli": Step(
        "eigenlips.study.steps.stimuli:render_study",
        needs=("import", "code"),
        settings=_stimuli_settings,
        reads=lambda s: [s.clip_index, s.coder_index, *noise_files(s).values()],
        makes=lambda s: [s.stimuli],
    ),
    "simulate": Step(
        "eigenlips.study.steps.simulation:simulate_study",
        needs=("import", "code", "stimuli"),
        settings=lambda s: s.model_dump(
            mode="json", include={"seed": True, "sitting": {"adaptive"}}
        ),
        reads=lambda s: [s.manifest],
        makes=lambda s: [s.simulated_trials],
    ),
    "recognize": Step(
        "eigenlips.study.steps.machines:recognize_study",
        needs=("import", "code", "stimuli"),
        settings=_tables("seed", "machine"),
        reads=lambda s: [s.clip_index, s.coder_index, s.manifest],
        makes=lambda s: [s.machine_trials],
        method=4,
    ),
    "analyze": Step(
        "eigenlips.study.steps.results:write_study_results",
        needs=(),
        settings=lambda settings: settings.model_dump(mode="json", exclude={"recordings"}),
        reads=lambda s: [
            s.coder_index,
            s.manifest,
            s.machine_trials,
            s.added_machines,
            s.root / "participants.tsv",
            s.simulated_trials,
            *s.response_files(),
            *other_tables(s),
        ],
        makes=_analysis_files,
        uses=("code", "simulate", "recognize"),
        method=2,
    ),
}

BUILD = ("import", "code", "stimuli", "recognize", "analyze")
"""What `eigenlips build` does, in order."""

SEEN = ("import", "code", "stimuli")
"""The steps that decide what subjects see. They are frozen once one has begun."""
