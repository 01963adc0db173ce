"""Each kind of file that labs really have gives the frames that were put into it."""

import http.server
import shutil
import subprocess
import sys
import threading
from fractions import Fraction

import av
import numpy as np
import pytest
from av.video.reformatter import ColorRange
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from eigenlips import corpus
from eigenlips.corpus.media import video as video_module
from eigenlips.corpus.media.video import open_video, work_on_video
from eigenlips.errors import InputError


def flat(levels, size=(64, 48)):
    return [np.full((size[1], size[0], 3), level, np.uint8) for level in levels]


def levels(frames):
    return [round(float(frame.mean())) for frame in frames]


def pattern(width=64, height=48):
    return np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)


def remux(source, target, change, **options):
    """Copy the packets that `change(number, packet)` returns."""
    with av.open(str(source)) as old, av.open(str(target), "w", options=options) as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for number, packet in enumerate(p for p in old.demux(video=0) if p.size):
            if (packet := change(number, packet)) is not None:
                packet.stream = stream
                new.mux(packet)
    return target


def test_a_variable_rate_is_resampled_so_that_frames_keep_their_times(film, tmp_path):
    ticks = [*range(20), *range(20, 40, 2), *range(40, 60)]  # the phone halves its rate for a while
    times = np.array(ticks) / 30 + np.random.default_rng(1).uniform(-0.002, 0.002, len(ticks))
    path = film(tmp_path / "a.mkv", flat(4 * np.array(ticks)), fps=60, times=times - times[0])
    frames, fps = corpus.read_video(path)
    assert fps == 30
    assert levels(frames) == [4 * max(t for t in ticks if t <= tick) for tick in range(60)]


def test_a_burst_of_frames_is_thinned(film, tmp_path):
    times = sorted([*np.arange(20) / 25, 0.41, 0.43])
    frames, fps = corpus.read_video(film(tmp_path / "a.mkv", flat(range(22)), times=times))
    assert (len(frames), fps, levels(frames)[-1]) == (20, 25, 21)


@pytest.mark.parametrize("rate", [Fraction(30000, 1001), Fraction(25, 2), 24, 50, 120])
@pytest.mark.parametrize("suffix", [".mkv", ".mp4", ".avi", ".ts"])
def test_a_constant_rate_keeps_every_frame_once(film, tmp_path, rate, suffix):
    wanted = list(range(20, 220, 5))
    path = tmp_path / f"a{suffix}"
    film(path, flat(wanted), fps=rate, codec="libx264", layout="yuv420p", crf="1")
    frames, fps = corpus.read_video(path)
    assert fps == pytest.approx(float(rate), abs=1e-3)
    np.testing.assert_allclose(levels(frames), wanted, atol=2)


def test_a_freeze_is_filled_and_marked_as_damage(film, tmp_path):
    ticks = [*range(10), *range(30, 40)]
    path = film(tmp_path / "a.mkv", flat(ticks), times=np.array(ticks) / 25)
    with open_video(path) as video:
        assert [picture.damaged for picture in video] == [t not in ticks for t in range(40)]


def test_files_joined_end_to_end_run_on(film, tmp_path):
    parts = [
        film(tmp_path / f"{n}.ts", flat([60 * n] * 30), codec="libx264", layout="yuv420p")
        for n in (1, 2)
    ]
    (tmp_path / "both.mts").write_bytes(b"".join(part.read_bytes() for part in parts))
    frames, _ = corpus.read_video(tmp_path / "both.mts")
    np.testing.assert_allclose(levels(frames), [60] * 30 + [120] * 30, atol=2)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_rotation_in_the_metadata_is_applied(film, tmp_path, degrees, mirrored):
    def turn(stream):
        stream.set_display_rotation(degrees, hflip=mirrored)

    path = film(tmp_path / "a.mov", [pattern()] * 3, codec="png", layout="rgb24", prepare=turn)
    upright = np.rot90(pattern(), degrees // 90)
    np.testing.assert_array_equal(
        corpus.read_video(path)[0], [upright[:, ::-1] if mirrored else upright] * 3
    )


def woven(count, first, size):
    """Frames of two fields each, in which a white bar moves 16 pixels a field."""
    for number in range(count):
        frame = np.zeros((size[1], size[0], 3), np.uint8)
        for field in (0, 1):
            left = 16 * (2 * number + field + 1)
            frame[(field + (first == "bottom")) % 2 :: 2, left : left + 16] = 255
        yield frame


def flagged(frames, first, layout):
    graph = av.filter.Graph()
    height, width = frames[0].shape[:2]
    graph.link_nodes(
        graph.add_buffer(width=width, height=height, format="rgb24", time_base=Fraction(1, 25)),
        graph.add("setfield", f"{first[0]}ff"),
        graph.add("format", layout),
        graph.add("buffersink"),
    ).configure()
    for frame in frames:
        graph.vpush(av.VideoFrame.from_ndarray(frame, "rgb24"))
        yield graph.vpull()


def assert_bar_moves_without_combing(frames, stretch=1):
    for number, frame in enumerate(frames[:, 8:-8, :, 1].astype(float)):
        for rows in (frame[::2], frame[1::2]):
            profile = rows.mean(axis=0)
            lit = np.flatnonzero(profile > 128)
            assert lit.mean() + 0.5 == pytest.approx((16 * number + 24) * stretch, abs=1.5)
            assert len(lit) == pytest.approx(16 * stretch, abs=2)


@pytest.mark.parametrize("first", ["top", "bottom"])
@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mpg", "mpeg2video", {"flags": "+ilme+ildct", "b": "20M"}),
        ("a.mts", "libx264", {"flags": "+ilme+ildct", "crf": "10"}),
        ("a.dv", "dvvideo", {}),
    ],
)
def test_interlaced_video_gives_its_fields_in_time_order(
    film, tmp_path, first, name, codec, options
):
    size = (720, 576) if codec == "dvvideo" else (256, 96)
    source = flagged(list(woven(6, first, size)), first, "yuv420p")
    path = film(tmp_path / name, source, codec=codec, layout="yuv420p", **options)
    frames, fps = corpus.read_video(path)
    assert (len(frames), fps) == (12, 50)
    assert_bar_moves_without_combing(frames, frames.shape[2] / size[0])


@pytest.mark.parametrize("first", ["top", "bottom"])
def test_the_field_order_can_be_given_for_a_file_that_does_not_say(film, tmp_path, first):
    path = film(tmp_path / "a.mkv", woven(6, first, (256, 96)), layout="yuv444p")
    assert corpus.read_video(path)[1] == 25
    frames, fps = corpus.read_video(path, fields=first)
    assert (len(frames), fps) == (12, 50)
    assert_bar_moves_without_combing(frames)


@pytest.mark.parametrize(("aspect", "width"), [(Fraction(16, 15), 768), (Fraction(64, 45), 1024)])
def test_pixels_are_made_square(film, tmp_path, aspect, width):
    y, x = np.indices((576, 720))
    disc = np.hypot((x - 360) * float(aspect), y - 288) < 200

    def squeeze(stream):
        stream.codec_context.sample_aspect_ratio = aspect

    source = [np.dstack([disc * np.uint8(255)] * 3)] * 2
    path = film(tmp_path / "a.mp4", source, codec="libx264", layout="yuv420p", prepare=squeeze)
    white = corpus.read_video(path)[0][0, ..., 0] > 128
    assert white.shape == (576, width)
    assert white.any(axis=0).sum() == pytest.approx(white.any(axis=1).sum(), abs=2)


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize(
    ("layout", "full"),
    [
        *((layout, full) for layout in ("yuv420p", "yuv422p10le") for full in (False, True)),
        *((layout, True) for layout in ("gray", "gray16le", "bgr0", "gbrp10le")),
    ],
)
def test_range_depth_and_grey_give_the_same_levels(
    film, crop, drawn, tmp_path, layout, full, turned
):
    grey = corpus.read_video(drawn[0] / "triple001.mp4")[0][:4, 40:112, 40:136, 1:2].repeat(3, 3)
    grey[:, :8, :8], grey[:, :8, 8:16] = 0, 255
    span = ColorRange.JPEG if full else ColorRange.MPEG

    def label(stream):
        stream.codec_context.color_range = span
        if turned:  # so that the frames go through the filters
            stream.set_display_rotation(180)

    source = [
        av.VideoFrame.from_ndarray(frame.copy(), "rgb24").reformat(
            format=layout, dst_color_range=span
        )
        for frame in (grey[:, ::-1, ::-1] if turned else grey)
    ]
    path = film(tmp_path / "a.mkv", source, layout=layout, prepare=label)
    np.testing.assert_allclose(corpus.read_video(path)[0].astype(int), grey, atol=2)
    clip = crop(path, window=(0, 0, 96, 72))
    np.testing.assert_allclose(clip.frames.astype(int), grey[..., 0], atol=2)


@pytest.mark.parametrize("layout", ["bgr0", "yuv444p", "yuv420p", "gray"])
def test_an_odd_width_is_not_sheared(film, tmp_path, layout):
    picture = np.zeros((37, 101, 3), np.uint8)
    picture[:, 70] = 255
    with open_video(film(tmp_path / "a.mkv", [picture] * 2, layout=layout)) as video:
        first = next(iter(video))
        for image in (first.rgb()[..., 1], first.luma()):
            assert image.shape == (37, 101)
            assert (image.argmax(axis=1) == 70).all()


def test_a_wrong_rate_in_the_header_is_not_believed(film, tmp_path):
    path = film(tmp_path / "a.mkv", flat(range(30)), fps=50, times=np.arange(30) / 25)
    frames, fps = corpus.read_video(path)
    assert (levels(frames), fps) == (list(range(30)), 25)


def test_a_wrong_count_in_the_header_is_not_believed(film, tmp_path):
    path = film(tmp_path / "a.avi", flat(range(30)), codec="rawvideo", layout="bgr24")
    content = path.read_bytes()
    path.write_bytes(content[: content.index(b"movi") + 4 + 12 * (64 * 48 * 3 + 8)])
    with av.open(str(path)) as container:
        assert container.streams.video[0].frames == 30
    assert levels(corpus.read_video(path)[0]) == list(range(12))


@pytest.mark.parametrize(("name", "count"), [("bbaf2n", 75), ("lrae3s", 74), ("bbizzn", 75)])
def test_grid_originals_run_at_25_a_second(data, name, count):
    frames, fps = corpus.read_video(data / f"grid/s1-original/{name}.mpg")
    assert (frames.shape, frames.dtype, fps) == ((count, 288, 360, 3), np.uint8, 25)


def decoded_by(threads, path):
    """Each frame's brightness, and whether it is damaged."""

    def work(video):
        return [(frame.luma().tobytes(), frame.damaged) for frame in video]

    return work_on_video(work, path, fields="auto", still_fps=25, threads=threads)


def moving_pattern(film, path, **options):
    moving = [np.roll(pattern(128, 96), 2 * n, axis=1) for n in range(30)]
    options |= {"g": "10", "sc_threshold": "0", "b_strategy": "0", "crf": "10"}
    return film(path, moving, codec="libx264", layout="yuv420p", **options)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("b_frames", ["0", "2"])
def test_damage_lasts_until_the_next_key_frame(film, tmp_path, threads, b_frames):
    """With B frames, packet 14 holds frame 16, from which 14 and 15 are drawn."""
    whole = moving_pattern(film, tmp_path / "whole.ts", bf=b_frames)

    def cut_short(number, packet):
        if number != 14:
            return packet
        short = av.Packet(bytes(packet)[: packet.size // 2])
        short.pts, short.dts, short.time_base = packet.pts, packet.dts, packet.time_base
        return short

    path = remux(whole, tmp_path / "a.ts", cut_short)
    frames, sound_frames = decoded_by(threads, path), decoded_by(1, whole)
    altered = [n for n in range(30) if frames[n][0] != sound_frames[n][0]]
    assert [n for n, (_, damaged) in enumerate(frames) if damaged] == altered
    assert altered == list(range(14, 20))
    assert frames == decoded_by(1, path)


@pytest.fixture(scope="module")
def h265(film, tmp_path_factory):
    """Three groups of ten frames in MPEG-TS, and the byte at which each packet starts."""
    moving = [np.roll(pattern(128, 96), 2 * n, axis=1) // (1 + n % 2) for n in range(30)]
    settings = "log-level=none:pools=none:keyint=10:scenecut=0:bframes=0"
    options = {"codec": "libx265", "preset": "ultrafast", "x265-params": settings}
    path = film(tmp_path_factory.mktemp("h265") / "whole.ts", moving, layout="yuv420p", **options)
    with av.open(str(path)) as container:
        return path, [packet.pos for packet in container.demux(video=0) if packet.size]


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("fault", ["part lost", "zeros", "frame lost"])
def test_damage_that_the_h265_decoder_passes_over_is_marked(h265, tmp_path, fault, threads):
    whole, starts = h265
    path, content = tmp_path / "a.ts", bytearray(whole.read_bytes())
    inside = starts[16] + 188  # the second of frame 16's transport packets
    if fault == "part lost":
        path.write_bytes(content[:inside] + content[inside + 188 :])
    elif fault == "zeros":
        content[inside + 20 : inside + 120] = bytes(100)
        path.write_bytes(content)
    else:
        remux(whole, path, lambda number, packet: None if number == 16 else packet)
    frames, sound_frames = decoded_by(threads, path), decoded_by(1, whole)
    assert frames[:15] + frames[20:] == sound_frames[:15] + sound_frames[20:]
    assert not any(damaged for _, damaged in sound_frames)
    first = 17 if fault == "frame lost" else 16  # a gap of one frame is filled, as at any rate
    assert [damaged for _, damaged in frames[first:20]] == [True] * (20 - first)


def test_h265_that_was_cut_between_key_frames_starts_at_the_next(h265, tmp_path):
    whole, starts = h265
    (tmp_path / "a.ts").write_bytes(whole.read_bytes()[starts[4] :])
    assert decoded_by(1, tmp_path / "a.ts") == decoded_by(1, whole)[10:]


@pytest.mark.parametrize("fault", ["lost key frame", "spoilt timestamp"])
def test_one_frame_out_of_order_does_not_move_the_later_ones(film, tmp_path, fault):
    whole = moving_pattern(film, tmp_path / "whole.mkv")

    def spoil(number, packet):
        if fault == "spoilt timestamp" and number == 12:
            packet.pts += 500
        return None if fault == "lost key frame" and number == 10 else packet

    frames = decoded_by(1, remux(whole, tmp_path / "a.mkv", spoil))
    assert frames[20:] == decoded_by(1, whole)[20:]


def test_a_file_that_is_cut_short_gives_the_same_frames_with_any_threads(film, tmp_path):
    whole = moving_pattern(film, tmp_path / "whole.mp4", bf="2")
    path = remux(whole, tmp_path / "a.mp4", lambda _, packet: packet, movflags="+faststart")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    assert decoded_by(4, path) == decoded_by(1, path)


def test_awkward_names_are_read_and_hidden_files_ignored(film, tmp_path):
    folder = tmp_path / "José 100%d: día"
    original = film(tmp_path / "plain.mov", [pattern()] * 2, codec="png", layout="rgb24")
    if sys.platform == "win32":
        folder = tmp_path / "José 100%d día"
    (folder / "__MACOSX").mkdir(parents=True)
    path = shutil.copy(original, folder / "prise n°1.MOV")
    for junk in ("._prise n°1.MOV", "__MACOSX/x.mp4", "notes.txt", "Thumbs.db", "photo.jpg"):
        (folder / junk).write_bytes(b"\0\5\x16\7")
    assert corpus.find_recordings(folder) == [path]
    np.testing.assert_array_equal(corpus.read_video(path)[0][1], pattern())


def test_stills_are_read_in_numeric_order(tmp_path):
    for number in range(1, 13):
        Image.fromarray(flat([number])[0]).save(tmp_path / f"{number}.png")
    assert corpus.find_recordings(tmp_path) == [tmp_path]
    frames, fps = corpus.read_video(tmp_path, still_fps=30)
    assert (levels(frames), fps) == (list(range(1, 13)), 30)


def test_a_missing_or_unreadable_still_does_not_shift_the_rest(tmp_path):
    for number in (0, 1, 2, 4, 6, 7):
        Image.fromarray(flat([number])[0]).save(tmp_path / f"f{number:03}.png")
    (tmp_path / "f005.png").write_bytes(b"")
    assert levels(corpus.read_video(tmp_path)[0]) == [0, 1, 2, 2, 4, 4, 6, 7]


def test_unrelated_pictures_are_no_recording(tmp_path):
    paths = [tmp_path / name for name in ("001_03.jpg", "002_03.jpg", "anna.png")]
    for path in paths:
        Image.fromarray(pattern()).save(path)
    assert corpus.find_recordings(tmp_path) == []
    assert corpus.find_recordings(tmp_path, stills=True) == paths


def test_a_photograph_is_turned_as_its_exif_says(tmp_path):
    picture = np.zeros((48, 64, 3), np.uint8)
    picture[:16, :16] = 255
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(picture).save(tmp_path / "a.jpg", exif=exif, quality=95)
    frames, _ = corpus.read_video(tmp_path / "a.jpg")
    np.testing.assert_allclose(frames.astype(int), [np.rot90(picture, -1)], atol=8)


def test_streaming_gives_the_same_frames(drawn):
    path = drawn[0] / "triple002.mp4"
    np.testing.assert_array_equal(list(corpus.iter_frames(path)), corpus.read_video(path)[0])


@pytest.mark.parametrize("content", [b"", b"not a video", b"\0" * 5000])
def test_a_file_that_is_no_video_is_named(tmp_path, content):
    (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(InputError, match=r"a\.mp4 is not a video.*Copy it again"):
        corpus.read_video(tmp_path / "a.mp4")


@given(st.lists(st.tuples(st.floats(0, 0.999), st.integers(0, 255)), max_size=8), st.floats(0.3, 1))
def test_a_spoilt_file_gives_frames_or_a_message(drawn, tmp_path_factory, changes, kept):
    content = bytearray((drawn[0] / "triple001.mp4").read_bytes())
    for where, value in changes:
        content[-1 - int(where**4 * len(content))] = value  # mostly in the index, at the end
    path = tmp_path_factory.getbasetemp() / "spoilt.mp4"
    path.write_bytes(content if kept > 0.4 else content[: int(kept * len(content))])
    try:
        with open_video(path) as video:
            assert next(iter(video)).rgb().shape == (*video.size[::-1], 3)
    except InputError as error:
        assert "spoilt.mp4" in str(error)


def test_a_playlist_cannot_make_ffmpeg_open_anything_else(film, tmp_path, monkeypatch):
    other = film(tmp_path / "other.ts", flat([9] * 5), codec="libx264", layout="yuv420p")
    monkeypatch.chdir(tmp_path)
    requests = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.path)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/other.ts"
        hls = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"
        lists = {
            "a.mp4": "ffconcat version 1.0\nfile other.ts\n",
            "b.m3u8": hls.format(other.as_posix()),
            "c.m3u8": hls.format(address),
        }
        for name, text in lists.items():
            (tmp_path / name).write_text(text)
            with pytest.raises(InputError):
                corpus.read_video(tmp_path / name)
        server.shutdown()
    assert requests == []
    with av.open("a.mp4") as unguarded:  # the list is one that FFmpeg would have followed
        assert len(list(unguarded.decode(video=0))) == 5


def test_a_recording_too_large_for_one_array_points_to_streaming(drawn, monkeypatch):
    monkeypatch.setattr(video_module, "MAX_BYTES_AT_ONCE", 500_000)
    with pytest.raises(InputError, match="iter_frames"):
        corpus.read_video(drawn[0] / "triple001.mp4")


CAPPED = """
import resource, sys
from eigenlips import corpus
from eigenlips.corpus.mouth import extraction
from eigenlips.errors import InputError
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 150_000_000,) * 2)
for path in sys.argv[1:]:
    try:
        corpus.read_video(path)
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory through Linux's RLIMIT_AS")
def test_huge_frames_and_durations_are_refused_under_a_cap_on_memory(film, tmp_path):
    Image.new("1", (16000, 16000)).save(tmp_path / "wide.png", compress_level=1)
    (tmp_path / "wide.y4m").write_bytes(b"YUV4MPEG2 W15000 H15000 F25:1 C420\nFRAME\n" + bytes(99))
    film(tmp_path / "long.mkv", flat(range(5)), times=[0, 0.04, 0.08, 0.12, 7 * 3600])
    film(tmp_path / "fast.nut", flat(range(5)), fps=5000)
    names = ["wide.png", "wide.y4m", "long.mkv", "fast.nut"]
    run = subprocess.run(
        [sys.executable, "-c", CAPPED, *names], cwd=tmp_path, capture_output=True, text=True
    )
    messages = run.stdout.splitlines()
    assert [message.split()[0] for message in messages] == names, run.stderr
    assert all("8192×4320" in message for message in messages[:2])
    assert all("6 hours and 1000 frames a second" in message for message in messages[2:])


def in_hdr(colours, transfer):
    """Encode 8-bit colours by ITU-R BT.2100, with white at 203 cd/m²."""
    wide = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
    light = 203 * (colours / 255) ** 2.4 @ np.transpose(wide)
    if transfer == 16:
        y = (light / 10_000) ** (2610 / 16384)
        return ((3424 + 2413 * 32 * y) / (4096 + 2392 * 32 * y)) ** (2523 / 32)
    scene = light / 1000 * (light @ [0.2627, 0.678, 0.0593] / 1000)[..., None] ** (-1 / 6)
    upper = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene < 1 / 12, np.sqrt(3 * scene), upper)


@pytest.mark.parametrize("transfer", [16, 18])
def test_high_dynamic_range_gives_ordinary_skin_and_lips(film, tmp_path, transfer):
    colours = np.array([[(190, 145, 120), (95, 62, 48), (165, 85, 85), (30, 30, 30)]], float)
    signal = np.rint(65535 * in_hdr(colours, transfer)).astype(np.uint16)
    frame = av.VideoFrame.from_ndarray(signal.repeat(8, axis=0).repeat(8, axis=1), "rgb48le")

    def label(stream):
        stream.codec_context.color_trc, stream.codec_context.color_primaries = transfer, 9

    path = film(tmp_path / "a.mkv", [frame], layout="yuv444p10le", prepare=label)
    with open_video(path) as video:
        (decoded,) = video
        np.testing.assert_allclose(decoded.rgb()[4, 4::8], colours[0], atol=10)
        np.testing.assert_allclose(decoded.luma()[4, 4::8], colours[0] @ [0.3, 0.59, 0.11], atol=5)
        assert not decoded.limited
