"""The files that make a study's folder a BIDS data set."""

import json
from collections.abc import Mapping
from typing import Any

from eigenlips import __version__
from eigenlips.storage.files import save_json, write_text
from eigenlips.study.folder import Study
from eigenlips.study.records.events import COLUMNS
from eigenlips.study.records.subjects import SIDECAR, Plan, Subject

_README = """\
A study of visual speech, made with eigenlips. Subjects are given short clips of speech, in which
the picture or the sound is degraded, and give the words that were said.

study.toml    the design and every setting
stimuli/      the clips, listed in manifest.csv
sub-*/        each subject's trials, with a sidecar that describes the columns and the sitting
results/      tables, figures and the report
derivatives/  what can be made again from the recordings
private/      if there is one: the ids of online subjects, which must not be published
"""
_NOT_BIDS = (
    "/study.toml",
    "/labels",
    "/results",
    "/calibration",
    "/private",
    "/marks.json",
    "*_log.jsonl",
    "*.kept",
)
_IN_SECONDS = ("onset", "duration", "response_time", "first_key_time", "sound_lag")


def dataset_description(name: str) -> dict[str, object]:
    """Return what ``dataset_description.json`` holds."""
    return {
        "Name": name,
        "BIDSVersion": "1.11.0",
        "DatasetType": "raw",
        "GeneratedBy": [{"Name": "eigenlips", "Version": __version__}],
    }


def describe_dataset(study: Study) -> None:
    """Write whichever of BIDS's top-level files are missing. Those that exist are the user's."""
    description = dataset_description(study.root.name)
    ignored = list(_NOT_BIDS)
    if study.recordings.is_relative_to(study.root.resolve()):
        ignored += [f"/{p}" for p in study.recordings.relative_to(study.root.resolve()).parts[:1]]
    files = {
        "dataset_description.json": json.dumps(description, indent=1) + "\n",
        "README": _README,
        ".bidsignore": "\n".join(ignored) + "\n",
    }
    for name, text in files.items():
        if not any(study.root.glob(f"{name}*")):  # README.md will do for README
            write_text(study.path(name), text, sync=True)


def write_sidecar(subject: Subject, plan: Plan, booth: Mapping[str, Any]) -> None:
    """Describe the events file: its columns, the `booth`'s display and software, and the plan."""
    if plan.online:
        software = {"SoftwareName": "jsPsych", "SoftwareVersion": booth["versions"]["jspsych"]}
    else:
        software = {
            "SoftwareName": "PsychoPy",
            "SoftwareRRID": "RRID:SCR_006571",
            "SoftwareVersion": booth["versions"]["psychopy"],
        }
    content = {
        "TaskName": "digits",
        "TaskDescription": "Give the words that were said in a short clip of speech.",
        "Instructions": plan.settings.text.instructions,
        "StimulusPresentation": {"OperatingSystem": booth["system"], **software},
        **{
            name: {"Description": COLUMNS[name]} | ({"Units": "s"} if name in _IN_SECONDS else {})
            for name in plan.columns
        },
        "booth": booth,
        "eigenlips": plan.model_dump(mode="json"),
    }
    save_json(subject.sidecar, *SIDECAR, content, sync=True)
