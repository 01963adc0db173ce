"""Interlaced video that no encoder here can write, or that is marked wrongly."""

from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from eigenlips.corpus import read_video
from eigenlips.corpus.media.video import open_video


def golomb(*numbers):
    return "".join(f"{n + 1:b}".rjust(2 * (n + 1).bit_length() - 1, "0") for n in numbers)


def unit(header, bits):
    """One H.264 NAL unit. No sample here is 0, so it needs no escapes."""
    bits += "1" + "0" * (-(len(bits) + 1) % 8)
    return b"\0\0\0\1" + bytes([header]) + int(bits, 2).to_bytes(len(bits) // 8, "big")


def field(number, luma):
    """A 16×16 field of one raw macroblock. Each frame's first field is a key frame."""
    is_second, frame = number % 2, number // 2
    bits = golomb(0, 7, 0) + "0000" + "1" + str(is_second)  # an I slice of this field
    bits += "0" if is_second else golomb(frame % 2) + "00"
    bits += golomb(0, 25)  # the quantiser as it is; raw samples
    bits += "0" * (-len(bits) % 8) + f"{luma:08b}" * 256 + "10000000" * 128
    if is_second:
        return unit(0x61, bits)
    main_profile = f"{77:08b}{0:08b}{30:08b}" + golomb(0, 0, 2, 2) + "0" + golomb(0, 0) + "00100"
    picture = golomb(0, 0) + "00" + golomb(0, 0, 0) + "000" + golomb(0, 0, 0) + "000"
    return unit(0x67, main_profile) + unit(0x68, picture) + unit(0x65, bits)


def film_fields(path, lumas, field_rate):
    """Write H.264 with a packet for each field, as AVCHD camcorders do."""
    raw = path.with_suffix(".h264")
    raw.write_bytes(b"".join(field(number, luma) for number, luma in enumerate(lumas)))
    with av.open(str(raw)) as source, av.open(str(path), "w") as container:
        stream = container.add_stream_from_template(source.streams.video[0])
        for number, luma in enumerate(lumas):
            packet = av.Packet(field(number, luma))
            packet.stream, packet.time_base = stream, 1 / Fraction(field_rate)
            packet.pts = packet.dts = number
            packet.duration, packet.is_keyframe = 1, number % 2 == 0
            container.mux(packet)
    return path


@pytest.mark.parametrize("suffix", [".mts", ".mp4", ".mkv"])
@pytest.mark.parametrize("field_rate", [50, Fraction(60000, 1001)])
def test_a_packet_for_each_field_gives_each_field_once(tmp_path, suffix, field_rate):
    lumas = 20 + 3 * np.arange(70)
    path = film_fields(tmp_path / f"a{suffix}", lumas, field_rate)
    with open_video(path) as video:
        assert video.fps == pytest.approx(float(field_rate))
        frames = list(video)
    own_rows = [frame.luma()[16 + number % 2, 0] for number, frame in enumerate(frames)]
    assert own_rows == lumas.tolist()
    times = [frame.time for frame in frames]
    np.testing.assert_allclose(np.diff(times), float(1 / field_rate), atol=0.001)
    assert read_video(path, fields="none")[1] == pytest.approx(float(field_rate / 2))


def test_a_long_recording_of_fields_is_sampled_all_through(tmp_path):
    with open_video(film_fields(tmp_path / "a.mts", 30 + np.arange(1000) // 10, 50)) as video:
        sample = video.sample(6)
        assert len(sample) == 6
        for frame in sample:
            assert frame.luma().mean() == pytest.approx(30 + frame.time * 5, abs=1.5)


def pan(order, n_frames=12):
    """PAL frames of a texture that moves 2 pixels across and 1 down in each field."""
    texture = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(640, 800)), (0, 0), 3)
    texture = np.clip(128 + 50 * texture / texture.std(), 0, 255).astype(np.uint8)
    fields = [texture[n : n + 576, 2 * n : 2 * n + 720] for n in range(2 * n_frames)]
    for first, second in zip(fields[::2], fields[1::2], strict=True):
        frame = first.copy()
        if order != "none":
            late = slice(1 if order == "top" else 0, None, 2)
            frame[late] = second[late]
        yield av.VideoFrame.from_ndarray(frame, "gray")


@pytest.mark.parametrize("flag", ["", "tff=1", "bff=1"])
@pytest.mark.parametrize("order", ["top", "bottom", "none"])
def test_the_movement_overrules_a_wrong_flag(film, tmp_path, order, flag):
    options = {"preset": "ultrafast", "x264-params": flag}
    path = film(tmp_path / "a.mp4", pan(order), codec="libx264", layout="yuv420p", **options)
    with open_video(path) as found, open_video(path, fields=order) as told:
        assert found.fps == (25 if order == "none" else 50)
        for ours, right in zip(found, told, strict=True):
            np.testing.assert_array_equal(ours.luma(), right.luma())
