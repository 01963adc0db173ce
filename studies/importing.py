"""The import step: a study's recordings to mouth clips with their words."""

from eigenlips import corpus, files
from eigenlips.corpus.clips import Clip
from eigenlips.corpus.store import describe_clip, load_clip
from eigenlips.errors import InputError
from eigenlips.study.folder import Study

_KIND, _VERSION = "clip-index", 1


def import_study(study: Study) -> str:
    """Find the mouths and the words, and write the contact sheet and the list of those left out."""
    settings = study.settings
    made = corpus.import_recordings(
        study.recordings, study.clips, settings.mouth, settings.vocabulary, labels=study.labels
    )
    entries = [
        describe_clip(clip) | {"source": clip.source.relative_to(study.recordings).as_posix()}
        for clip in made.clips
    ]
    files.save_json(study.clip_index, _KIND, _VERSION, {"clips": entries})
    return f"Imported {len(made.clips)} recordings; {len(made.left_out)} left out."


def load_clips(study: Study) -> list[Clip]:
    """Return the clips of the study's last import."""
    try:
        entries = files.load_json(study.clip_index, _KIND, _VERSION)["clips"]
        return [load_clip(study.clips, study.recordings / e["source"], e) for e in entries]
    except InputError:
        raise
    except (FileNotFoundError, EOFError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{study.clips} does not hold the study's clips, or not all of them. "
            f"Run `eigenlips import {study.root}`."
        ) from error
