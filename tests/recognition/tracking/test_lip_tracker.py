import cv2
import numpy as np
import pytest
from scipy import ndimage

from eigenlips.errors import InputError
from eigenlips.recognition import Lips, LipTracker
from eigenlips.recognition.tracking import tables as lip_tables
from eigenlips.recognition.tracking.chromatic import gradient_vector_flow
from eigenlips.recognition.tracking.shapes import family_model, lip_family, standard_shapes

SKINS = {  # skin, lips
    "pale": ((225, 185, 165), (205, 130, 135)),
    "olive": ((180, 140, 100), (165, 95, 90)),
    "dark": ((85, 60, 48), (80, 48, 52)),
}


def parabolas(half_width, upper, lower, *, centre=(47.0, 34.0), count=41):
    x = np.linspace(-1, 1, count)
    top = np.c_[x * half_width, -upper * (1 - x**2)]
    bottom = np.c_[x * half_width, lower * (1 - x**2)]
    return np.vstack([top, bottom[-2:0:-1]]) + centre


def window(outline, tone="pale", *, seed=0):
    skin, lips = SKINS[tone]
    fine = np.full((72 * 4, 96 * 4, 3), skin, np.uint8)
    points = np.int32(np.rint(outline * 4 + 1.5))
    cv2.fillPoly(fine, [points], lips)
    cv2.line(fine, points[0], points[len(points) // 2], (40, 20, 20), 6)
    small = cv2.resize(fine, (96, 72), interpolation=cv2.INTER_AREA)
    return np.uint8(np.clip(small + np.random.default_rng(seed).normal(0, 2, small.shape), 0, 255))


def pixels_off(contour, outline):
    polygon = np.float32(outline)
    return np.mean([abs(cv2.pointPolygonTest(polygon, p.tolist(), True)) for p in contour])


@pytest.mark.parametrize("preset", ["best", "lucey"])
@pytest.mark.parametrize("tone", SKINS)
def test_contours_follow_an_opening_mouth(preset, tone):
    outlines = [parabolas(28 - k, 8 + k / 2, 10 + 1.5 * k) for k in range(7)]
    windows = np.array([window(o, tone, seed=k) for k, o in enumerate(outlines)])
    lips = LipTracker(preset).track(windows)
    contours, confidence = lips.contours, lips.confidence
    assert max(map(pixels_off, contours, outlines)) < 1.3
    assert np.all(np.diff(np.ptp(contours[..., 1], axis=1)) > 0)
    assert confidence.min() > 0.5


@pytest.mark.parametrize("preset", ["best", "lucey"])
def test_grey_pictures_are_tracked_by_intensity(preset):
    outline = parabolas(27, 9, 12)
    grey = cv2.cvtColor(window(outline), cv2.COLOR_RGB2GRAY)
    contours = LipTracker(preset).track(np.dstack([grey] * 3)[None]).contours
    assert pixels_off(contours[0], outline) < 2


@pytest.mark.parametrize("centre", [(39, 26), (56, 42), (47, 24)])
@pytest.mark.parametrize("half_width", [19, 32])
def test_a_mouth_off_centre_is_found_clockwise_from_the_left(centre, half_width):
    outline = parabolas(half_width, 0.3 * half_width, 0.4 * half_width, centre=centre)
    contour = LipTracker().track(window(outline)[None]).contours[0]
    np.testing.assert_allclose(contour[[0, 5, 10, 15]], outline[[0, 20, 40, 60]], atol=2.5)


@pytest.mark.parametrize("preset", ["best", "lucey"])
def test_frames_with_no_mouth_are_nan_and_spare_the_rest(preset):
    outline = parabolas(27, 9, 12)
    windows = np.array([window(outline, seed=k) for k in range(9)])
    windows[0], windows[5] = 0, 255
    windows[4] = np.random.default_rng(0).normal(SKINS["pale"][0], 4, (72, 96, 3))
    lips = LipTracker(preset).track(windows)
    contours, confidence = lips.contours, lips.confidence
    lost = np.isnan(contours).all(axis=(1, 2))
    assert np.flatnonzero(lost).tolist() == [0, 4, 5]
    assert confidence[lost].max() < 0.3
    assert max(pixels_off(contour, outline) for contour in contours[~lost]) < 1.3


def test_wrong_arguments_are_named():
    with pytest.raises(InputError, match="'best' or 'lucey'"):
        LipTracker("fast")
    with pytest.raises(InputError, match=r"\(time, height, width, 3\).*\(2, 72, 96\)"):
        LipTracker().track(np.zeros((2, 72, 96), np.uint8))


def test_gradient_vector_flow_solves_its_equation_and_reaches_flat_parts():
    y, x = np.mgrid[:24, :24] - 11.5
    edges = np.float32(np.exp(-((np.hypot(x, y) - 5) ** 2)))
    flow = gradient_vector_flow(edges, steps=2000)
    gradient = np.dstack(np.gradient(edges)[::-1])
    pull = (gradient**2).sum(axis=-1, keepdims=True) * (flow - gradient)
    spread = 0.2 * np.dstack([ndimage.laplace(flow[..., k], mode="nearest") for k in (0, 1)])
    np.testing.assert_allclose(spread, pull, atol=1e-5)
    assert flow[12, 0, 0] > 0.01 > -0.01 > flow[12, -1, 0]


def test_the_model_holds_its_family():
    model, shapes = family_model(), lip_family().reshape(-1, 40)
    offsets, modes = (shapes - model.mean.ravel()).T, model.modes.reshape(-1, 40).T
    weights = np.linalg.lstsq(modes, offsets)[0]
    assert np.abs(modes @ weights - offsets).max() < 0.03


def test_landmarks_lose_their_pose_and_their_number_of_points():
    turn = 3 * np.array([[np.cos(0.3), np.sin(0.3)], [-np.sin(0.3), np.cos(0.3)]])
    x, y = standard_shapes([parabolas(20, 6, 10) @ turn + 100])[0].T
    np.testing.assert_allclose(y, np.repeat([-0.3, 0.5], 10) * (1 - x**2), atol=1e-3)


def test_a_mouth_taller_than_it_is_wide_keeps_its_corners():
    x, y = standard_shapes([parabolas(10, 6, 22)])[0].T
    np.testing.assert_allclose(y, np.repeat([-0.6, 2.2], 10) * (1 - x**2), atol=5e-3)


def test_a_users_landmarks_draw_the_fit_to_their_shape():
    angles = np.linspace(np.pi, -np.pi, 80, endpoint=False)
    boxy = np.c_[27 * np.cos(angles), -11 * np.cbrt(np.sin(angles))] + [47, 34]
    refined = LipTracker(model=family_model().refined(standard_shapes([boxy])))
    before, after = (t.track(window(boxy)[None]).contours[0] for t in (LipTracker(), refined))
    assert pixels_off(after, boxy) < 0.75 * pixels_off(before, boxy)


def test_a_written_table_reads_back_as_landmarks(tmp_path):
    contours = lip_family(3) * 100 + 200
    contours[1] = np.nan
    lip_tables.write_contours(tmp_path / "a.csv", Lips(contours, contours / 2, np.ones(3)))
    lines = (tmp_path / "a.csv").read_text().splitlines()
    assert lines[1].startswith("0,100.50,200.50,")
    assert lines[2] == "1" + "," * 83
    shapes = lip_tables.read_shapes(tmp_path / "a.csv")
    np.testing.assert_allclose(shapes, lip_family(3)[[0, 2]], atol=1e-3)

    european = "\r\n".join(lines).replace(",", ";").replace(".", ",")
    (tmp_path / "b.csv").write_bytes(european.encode("utf-16"))
    np.testing.assert_array_equal(lip_tables.read_shapes(tmp_path / "b.csv"), shapes)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("0,0,3,2,7,2,10,0,7,-2,3,-2", "line 2, is not an outer lip"),  # anticlockwise
        ("10,0,7,2,3,2,0,0,3,-2,7,-2", "line 2, is not an outer lip"),  # from the right
        ("1,1,1,1,1,1,1,1,1,1,1,1", "line 2, is not an outer lip"),
        ("0,0,3,-2,7,-2,10,0,7,2,3,", "line 2, has '' for a coordinate"),
        ("0,0,3,-2,7,-2,inf,0,7,2,3,2", "line 2, has 'inf'"),
        ("", "no row of landmarks"),
    ],
)
def test_bad_landmarks_are_refused(tmp_path, row, message):
    (tmp_path / "a.csv").write_text(f"x0,y0,x1,y1,x2,y2,x3,y3,x4,y4,x5,y5\n{row}\n")
    with pytest.raises(InputError, match=message):
        lip_tables.read_shapes(tmp_path / "a.csv")
