"""Clips of the mouth, chin and throat, for a lip reader that has the recordings.

The skin under the chin moves with the tongue and the larynx, which the lips hide.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from eigenlips import parallel
from eigenlips.corpus.clips import Clip
from eigenlips.corpus.media.video import open_video
from eigenlips.corpus.mouth.recutting import THROAT_SIZE, cut_each_frame
from eigenlips.corpus.mouth.views import usual_lips
from eigenlips.corpus.pixels import one_thread
from eigenlips.corpus.store import write_header
from eigenlips.corpus.windows import is_inside, window_of
from eigenlips.storage.files import scratch_folder

_UNDER_CHIN = 1.05j  # eye distances below the lips
_LEAST_SECONDS = 30  # from less, a lip reader takes every new recording for a stranger's
_ENOUGH = 0.9  # of the clips
_N_ASKED = 50  # clips, at most twice as many


def have_throats(clips: Sequence[Clip]) -> bool:
    """Whether a lip reader that learns from these clips can learn from their throats too."""
    seconds = sum(len(clip.usable) / clip.fps for clip in clips)
    if seconds < _LEAST_SECONDS or not all(map(_can_be_widened, clips)):
        return False
    sample = clips[:: max(1, len(clips) // _N_ASKED)]
    return bool(np.mean([shows_throat(clip) for clip in sample]) >= _ENOUGH)


def shows_throat(clip: Clip) -> bool:
    """Whether the skin under the talker's chin is in the frame for most of a recording."""
    if not _can_be_widened(clip):
        return False
    usual_window = window_of(np.median(clip.to_source[clip.usable], axis=0), clip.mouth.size)
    lips = usual_window.part(usual_lips(clip.mouth.width))
    with open_video(clip.source, fields="none", still_fps=clip.mouth.still_fps) as video:
        return is_inside(lips.at(_UNDER_CHIN), video.size)


@contextmanager
def with_throats(clips: Sequence[Clip]) -> Iterator[list[Clip]]:
    """Cut clips from their recordings again, and keep the frames while a ``with`` block lasts.

    Parameters
    ----------
    clips : sequence of Clip
        One or more.

    Yields
    ------
    list of Clip
        Their frames show the mouth and the throat. All else is as in `clips`.
    """
    with ExitStack() as stack:
        try:  # beside the clips, since a cluster's workers can reach those
            scratch = stack.enter_context(scratch_folder(clips[0].store.parent))
        except OSError:  # an archived study can only be read
            temporary = TemporaryDirectory(prefix="eigenlips-", ignore_cleanup_errors=True)
            scratch = Path(stack.enter_context(temporary))
        views = [replace(clip, store=scratch / f"{n}.npy") for n, clip in enumerate(clips)]
        with one_thread():
            parallel.each(_store_frames, views, title="Cropping mouth and throat", threads=True)
        yield views


def _can_be_widened(clip: Clip) -> bool:
    """Whether there may be more to read than a clip's own window.

    A window that was given is all that is to be read. A drawn talker has no throat, and a study
    may have outlived its recordings.
    """
    return not (clip.mouth.window or clip.synthetic) and clip.source.exists()


def _store_frames(view: Clip) -> None:
    width, height = THROAT_SIZE
    with view.store.open("wb") as file:
        write_header(file, (len(view.usable), height, width))
        for frame in cut_each_frame(view, slice(None), "throat", False, THROAT_SIZE, None):
            file.write(frame.data)
