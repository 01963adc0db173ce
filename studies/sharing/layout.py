"""What a shared folder's files are called, and what they hold."""

from pathlib import Path

from eigenlips.analysis.settings import AnalysisSettings
from eigenlips.settings import Section
from eigenlips.storage.files import StrPath
from eigenlips.vocabulary import Vocabulary

SETTINGS = "code/analysis.toml"
BACKGROUND = "code/background.json"
BACKGROUND_FORMAT = ("shared study", 1)
DICTIONARY = "task-words_beh.json"
CLIP = "clip"
"""The name here for the column ``stim_file``, which BIDS keeps for files that are present."""
STAND_INS = {
    "simulated": "derivatives/simulated/trials.tsv",
    "machine": "derivatives/machine/trials.tsv",
}
"""The tables of the observers who are not people, and so no subjects to BIDS."""


class SharedSettings(Section):
    """How the study was analysed. Edit a value, then run `eigenlips analyze` on the folder."""

    seed: int
    """For the permutation tests."""
    vocabulary: Vocabulary
    analysis: AnalysisSettings


def subject_table(subject: str, session: object) -> str:
    """Return where a person's trials at one visit go."""
    return f"sub-{subject}/ses-{session}/beh/sub-{subject}_ses-{session}_task-words_beh.tsv"


def is_shared(folder: StrPath) -> bool:
    """Whether `share` wrote this folder."""
    return (Path(folder) / BACKGROUND).is_file()
