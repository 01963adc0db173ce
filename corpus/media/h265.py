"""Damage in H.265 video, whose decoder makes a picture of almost any bytes and says nothing."""

import re
from typing import Any

import av

DECODER_OPTIONS = {"flags": "+output_corrupt"}
"""Has the decoder flag the frames that draw on a lost one, where it would silently drop them."""

# The format keeps a picture's data from holding three zeros in a row. Zeros may pad a packet's end,
# or lead up to a start code, which ends in 1.
_HOLE = re.compile(re.escape(bytes(16)) + rb"[^\x00\x01]")


class SpoiltPackets:
    """Notes the packets that show damage, until their frames come out of the decoder."""

    def __init__(self) -> None:
        self._stamps: set[int | None] = set()
        self._follows_gap = False

    def look_at(self, packet: "av.Packet[Any]") -> None:
        """Note a packet if part of it is missing, or is zeros as a bad card or copy leaves it."""
        if packet.is_corrupt or self._follows_gap or _HOLE.search(bytes(packet)):
            self._stamps.add(packet.pts)
        self._follows_gap = packet.is_corrupt  # in MPEG-TS, the flag comes a packet early

    def gave(self, frame: av.VideoFrame) -> bool:
        """Whether a frame is from such a packet. Ask once for each."""
        is_spoilt = frame.pts in self._stamps
        self._stamps.discard(frame.pts)
        return is_spoilt
