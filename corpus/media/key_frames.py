"""The frames of a file at which its decoding can be taken up, going by its packets alone."""

from collections.abc import Iterable
from typing import Any

import av
import numpy as np

RESUMABLE_CODECS = frozenset(
    {"h264", "hevc", "mpeg1video", "mpeg2video", "mpeg4", "vp8", "vp9", "av1"}
    | {"mjpeg", "prores", "dnxhd", "dvvideo", "ffv1"}
)
"""Those that are known to give the same frames after a skip. Theora and palettes do not."""

_MOST_REORDERED = 18  # places by which a packet may be out of order: 16 B frames and their ends
_LEAST_STEP = 0.6  # of the usual time between frames


def key_stamps(packets: Iterable["av.Packet[Any]"], period: float) -> list[int]:
    """Return the key frames' timestamps in order, or none if the file must be decoded straight.

    A frame's timestamp gives its number only if the clock never restarts before it. So every
    packet must be whole, and have a time of its own near its neighbours'. That rules out joined
    files, spoilt timestamps, and a packet for each field. The usual `period` of a frame is in
    the timestamps' unit.
    """
    stamps, keys = [], []
    for packet in packets:
        if not packet.size:
            continue
        if packet.pts is None or packet.is_corrupt or packet.has_sidedata("new_extradata"):
            return []
        stamps.append(packet.pts)
        if packet.is_keyframe:
            keys.append(packet.pts)
    is_reordered = np.abs(np.argsort(stamps) - np.arange(len(stamps))) > _MOST_REORDERED
    is_crowded = np.diff(np.sort(stamps)) < _LEAST_STEP * period
    return [] if is_reordered.any() or is_crowded.any() else sorted(keys)
