"""Frames that are skipped to are exactly those that straight decoding gives."""

import av
import numpy as np
import pytest
from PIL import Image

from eigenlips.corpus.media.sources import Movie
from eigenlips.corpus.media.video import open_video, pick_frames

COUNT = 90
X264 = {"codec": "libx264", "layout": "yuv420p", "g": "12", "sc_threshold": "0", "b_strategy": "0"}
X265 = {"codec": "libx265", "layout": "yuv420p", "preset": "ultrafast"}
X265["x265-params"] = "log-level=none:keyint=12:min-keyint=12:pools=none:frame-threads=1"
MPEG = {"layout": "yuv420p", "g": "12", "bf": "2", "sc_threshold": "1000000000"}
UNEVEN = np.delete(np.arange(COUNT + 16), [23, 25, 27, 29, *range(60, 72)]) / 25


def moving(count=COUNT):
    picture = np.random.default_rng(0).integers(0, 256, (16, 24, 3), np.uint8)
    return [np.roll(picture.repeat(4, 0).repeat(4, 1), n, axis=1) for n in range(count)]


def seen(frames):
    return [(frame.luma().tobytes(), frame.damaged) for frame in frames]


def picked(path, numbers, threads=1, fields="auto"):
    return seen(pick_frames(path, numbers, fields=fields, still_fps=25, threads=threads))


def assert_as_straight(path, fields="auto"):
    """Pick short runs at each place in a group of pictures, and the last frame."""
    with open_video(path, fields=fields) as video:
        straight = seen(video)
    last = len(straight) - 1
    for first in range(1, 14, 2):
        numbers = [n for n in range(first, last) if (n - first) % 29 < 2] + [last]
        assert picked(path, numbers, 1, fields) == [straight[n] for n in numbers]
        numbers = [n for n in numbers if not straight[n][1]]
        assert picked(path, numbers, 3, fields) == [straight[n] for n in numbers]


@pytest.fixture
def decoded(monkeypatch):
    """A list that gains an entry for each frame that is decoded."""
    times, decode = [], Movie._decode

    def counting(movie, packets):
        for frame, time, damaged in decode(movie, packets):
            times.append(time)
            yield frame, time, damaged

    monkeypatch.setattr(Movie, "_decode", counting)
    return times


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("closed.mp4", X264),
        ("open.mp4", X264 | {"x264-params": "open-gop=1"}),
        ("open.ts", X264 | {"x264-params": "open-gop=1"}),
        ("uneven.mkv", X264 | {"times": UNEVEN}),
        ("h265.mov", X265),
        ("mpeg2.ts", MPEG | {"codec": "mpeg2video"}),
        ("jpeg.avi", {"codec": "mjpeg", "layout": "yuvj420p"}),
    ],
)
def test_most_of_a_sound_file_is_skipped(film, tmp_path, decoded, name, options):
    path = film(tmp_path / name, moving(), **options)
    assert_as_straight(path)
    decoded.clear()
    assert len(picked(path, [40, 87])) == 2
    assert len(decoded) < COUNT / 3


def test_a_file_too_long_to_hold_is_skipped_through_too(film, tmp_path, decoded):
    path = film(tmp_path / "a.mp4", moving(700), preset="veryfast", **X264)
    frames = picked(path, [300, 650])
    assert len(decoded) < 30
    with open_video(path) as video:
        assert frames == seen(video)[300::350]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("refreshed.mp4", X264 | {"x264-params": "intra-refresh=1"}),
        ("shuffled.avi", MPEG | {"codec": "mpeg4"}),
        ("unshuffled.avi", X264 | {"bf": "0"}),
        ("untimed.h264", X264),
        ("program.mpg", MPEG | {"codec": "mpeg1video"}),
        ("unlisted.mov", {"codec": "qtrle", "layout": "rgb24", "g": "12"}),
    ],
)
def test_files_that_cannot_be_skipped_through_give_the_same(film, tmp_path, name, options):
    assert_as_straight(film(tmp_path / name, moving(), **options))


def test_fields_are_drawn_from_the_frame_before(film, tmp_path, decoded):
    path = film(tmp_path / "a.mp4", moving(40), **X264 | {"g": "6"})
    assert_as_straight(path, fields="top")
    decoded.clear()
    assert len(picked(path, [64], fields="top")) == 1
    assert len(decoded) < 15


def test_a_joined_file_is_numbered_by_its_running_clock(film, tmp_path):
    frames = moving()
    parts = [
        film(tmp_path / "1.ts", frames[:30], **X264),
        film(tmp_path / "2.ts", frames[30:], **X264),
    ]
    (tmp_path / "both.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    assert_as_straight(tmp_path / "both.ts")


def test_settings_that_a_later_part_gives_once_are_not_skipped(film, tmp_path, decoded):
    """With this profile, the wrong settings give other pixels and no error."""
    options = X264 | {"profile": "baseline"}
    first = film(tmp_path / "1.mkv", moving(20), crf="18", **options)
    second = film(tmp_path / "2.mkv", moving(70), crf="24", **options)
    with av.open(first) as one, av.open(second) as two, av.open(tmp_path / "a.mkv", "w") as new:
        stream = new.add_stream_from_template(one.streams.video[0])
        header = two.streams.video[0].codec_context.extradata
        n_sequence_bytes = int.from_bytes(header[6:8])
        n_picture_bytes = int.from_bytes(header[9 + n_sequence_bytes :][:2])
        picture_settings = header[11 + n_sequence_bytes :][:n_picture_bytes]
        packets = [packet for part in (one, two) for packet in part.demux(video=0) if packet.size]
        packets[20] = av.Packet(n_picture_bytes.to_bytes(4) + picture_settings + bytes(packets[20]))
        packets[20].is_keyframe, packets[20].time_base = True, packets[0].time_base
        for number, packet in enumerate(packets):
            packet.pts = packet.dts = 40 * number
            packet.stream = stream
            new.mux(packet)
    assert_as_straight(tmp_path / "a.mkv")
    with open_video(second) as video:
        expected = seen(video)[60]
    decoded.clear()
    assert picked(tmp_path / "a.mkv", [80]) == picked(tmp_path / "a.mkv", [80], 3) == [expected]
    assert len(decoded) < 30


@pytest.mark.parametrize("fault", ["cut short", "lost", "mistimed"])
@pytest.mark.parametrize("number", [24, 26])
def test_a_damaged_file_gives_the_same(film, tmp_path, fault, number):
    """Packet 24 is a key frame."""
    whole = film(tmp_path / "whole.mkv", moving(), **X264)
    with av.open(whole) as old, av.open(tmp_path / "a.mkv", "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        packets = [packet for packet in old.demux(video=0) if packet.size]
        spoilt = packets[number]
        if fault == "cut short":
            spoilt.update(bytes(spoilt)[: spoilt.size // 2].ljust(spoilt.size, b"\0"))
        elif fault == "lost":
            packets.remove(spoilt)
        else:
            spoilt.pts += 500
        for packet in packets:
            packet.stream = stream
            new.mux(packet)
    assert_as_straight(tmp_path / "a.mkv")


def test_stills_are_skipped_but_for_one_that_fills_a_gap(tmp_path, decoded):
    for number, frame in enumerate(moving(30)):
        Image.fromarray(frame).save(tmp_path / f"{number}.png")
    (tmp_path / "20.png").write_bytes(b"")
    (tmp_path / "10.png").unlink()
    with open_video(tmp_path) as video:
        straight = seen(video)
    assert picked(tmp_path, [10, 20, 29]) == [straight[9], straight[19], straight[29]]
    decoded.clear()
    assert picked(tmp_path, [25]) == [straight[25]]
    assert len(decoded) < 5
