"""The former names of `frames`, until their users have moved."""

from eigenlips.corpus.media.frames import DecodedFrame as Picture
from eigenlips.corpus.media.frames import Image

__all__ = ["Image", "Picture"]
