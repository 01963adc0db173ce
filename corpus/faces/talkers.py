"""Finding the talker, and where their lips rest, in a few frames from all through a recording."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from eigenlips.corpus.faces import detector
from eigenlips.corpus.faces.drawn import LIKE_LIPS, lip_likeness
from eigenlips.corpus.faces.mesh import SIDE, Mesh, cut_portrait, fit_mesh, fit_portrait
from eigenlips.corpus.faces.registration import CLOSE, ROUGH, Match, Template, rigid_patch
from eigenlips.corpus.media.frames import Image
from eigenlips.corpus.pixels import Frame, crop_grey, grey_of, size_of
from eigenlips.corpus.windows import Size, Window, is_inside, whole
from eigenlips.errors import InputError

_TILTS = (-0.7, 0.7)  # radians
_USUAL_EYES = Window(-0.115j, 0.24)  # in the detector's square
_USUAL_MOUTH = Window(1.1j, 1)  # relative to the eyes
_MOUTH_ENDS = (-0.4, 0.4, 0.3j)  # its corners and lower lip, in eye distances from its centre
_CLOSER = Window(0, 1.5)  # the area for a second look, relative to the first's square
_ODD = 3  # times the usual difference from the median mouth: more may be a hand
_TALKING = 0.012  # the lips' change over and above the nose's, as a share of their brightness


class WhichFaceError(InputError):
    """Several faces could be the talker, or the face that was named is not there."""


@dataclass(frozen=True)
class Talker:
    """A face that can be followed, and where its lips rest.

    Attributes
    ----------
    template : Template
    eyes : list of Window or None
        Where the template closely fits each frame of the sample.
    lips : Window
        The resting lips' centre and the eye distance, relative to the eyes.
    mesh : Mesh or None
        Of the face at rest. It is None if the user marked a face that the network cannot see.
    rest : Window
        The lips, in the mesh's own terms.
    bystanders : tuple of Window
        The squares of the other faces.
    """

    template: Template
    eyes: list[Window | None]
    lips: Window
    mesh: Mesh | None
    rest: Window
    bystanders: tuple[Window, ...] = ()


def talkers_at_first_look(sample: Sequence[Frame]) -> list[Talker]:
    """Return the faces that are plain to see in the middle of the `sample`, from left to right."""
    middle, size = len(sample) // 2, size_of(sample[0])
    areas = detector.first_areas(size)
    talkers = _talkers_in(sample, middle, areas)
    if len(talkers) != 1:
        return talkers
    if _is_cut_off(talkers[0], size):  # they may be coming or going
        for number in (len(sample) - 1, 0):
            rivals = _talkers_in(sample, number, areas)
            if len(rivals) == 1 and not _is_cut_off(rivals[0], size):
                return rivals
    absent = [number for number, eyes in enumerate(talkers[0].eyes) if eyes is None]
    if len(absent) > len(sample) / 2:  # this may be someone who is cut in, or an odd pose
        rivals = _talkers_in(sample, absent[len(absent) // 2], areas)
        if len(rivals) == 1 and rivals[0].eyes.count(None) < len(absent):
            return rivals
    return talkers


def talkers_upside_down(sample: Sequence[Frame]) -> list[Talker]:
    """Return the faces in the middle of the `sample`, if the camera was the wrong way up."""
    everything = detector.whole_frame(size_of(sample[0]))
    return _talkers_in(sample, len(sample) // 2, [everything.part(Window(0, -1))])


def talkers_on_searching(sample: Sequence[Frame]) -> list[Talker]:
    """Return the first faces that ever dearer searches find: at other times, tilted, or small."""
    count, size = len(sample), size_of(sample[0])
    middle = count // 2
    others = sorted({count // 6, 5 * count // 6, 0, count - 1} - {middle})
    searches = [(number, detector.first_areas(size)) for number in others]
    everything = detector.whole_frame(size)
    tilted = [everything.part(Window(0, cmath.exp(1j * tilt))) for tilt in _TILTS]
    searches.append((middle, [*tilted, everything.part(Window(0, 1.6))]))
    for side in (max(size) / 3, max(size) / 6):
        if side >= 0.75 * detector.SIDE:
            searches += [(number, detector.tiles(size, side)) for number in (middle, *others[:1])]
    for shown, areas in searches:
        if talkers := _talkers_in(sample, shown, areas):
            return talkers
    return []


def choose_talker(sample: Sequence[Frame], talkers: Sequence[Talker], wanted: int | None) -> Talker:
    """Return the one numbered `wanted`, from 1 on the left, or else the only one who talks."""
    faces = "1 face" if len(talkers) == 1 else f"{len(talkers)} faces"
    if wanted is not None and wanted > len(talkers):
        raise WhichFaceError(f"shows {faces}, and face is {wanted}")
    if len(talkers) == 1:
        return talkers[0]
    if wanted is None:
        talking = [n for n, talker in enumerate(talkers, start=1) if _talks(talker, sample)]
        if len(talking) != 1:
            who = f"{len(talking)} of them talk" if talking else "none is seen to talk"
            raise WhichFaceError(f"shows {faces}, and {who}")
        wanted = talking[0]
    chosen = talkers[wanted - 1]
    others = [talker.mesh.square for talker in talkers if talker is not chosen and talker.mesh]
    return replace(chosen, bystanders=tuple(others))


def mark_talker(sample: Sequence[Frame], shown: int, eyes: Window, centre: complex) -> Talker:
    """Return the talker whose `eyes` and lips' `centre` are given in the frame numbered `shown`."""
    greys = [grey_of(frame) for frame in sample]
    matches = _matches(greys, shown, eyes)
    mesh = fit_mesh(sample[shown], eyes.part(Window(0.5j, 4.2)))
    rest = Window(centre, eyes.across)
    return Talker(
        _mean_template(greys, matches),
        _places(matches),
        eyes.relative(rest),
        mesh if mesh.is_whole_face(size_of(sample[shown])) else None,
        rest,
    )


def is_in_view(lips: Window, size: Size) -> bool:
    """Whether lips of this centre and eye distance are inside a frame of this `size`."""
    return all(is_inside(lips.at(point), size) for point in _MOUTH_ENDS)


def _is_cut_off(talker: Talker, size: Size) -> bool:
    return talker.mesh is not None and talker.mesh.is_cut_off(size)


def _talkers_in(sample: Sequence[Frame], shown: int, areas: Sequence[Window]) -> list[Talker]:
    """Return the faces in some `areas` of the frame numbered `shown`, from left to right."""
    talkers: list[Talker] = []
    taken: list[Window] = []
    for area in areas:
        for square in detector.detect_faces(sample[shown], area):
            if any(detector.is_same_face(other, square) for other in taken):
                continue
            talker = _talker_at(sample, shown, square)
            if talker and talker.mesh and lip_likeness(talker.mesh) < LIKE_LIPS:
                # A face that is small in the area is placed roughly, and may mislead the mesh.
                for closer in detector.detect_faces(sample[shown], square.part(_CLOSER))[:1]:
                    talker = _talker_at(sample, shown, closer) or talker
            if talker and talker.mesh:
                if not any(detector.is_same_face(other, talker.mesh.square) for other in taken):
                    talkers.append(talker)
                taken.append(talker.mesh.square)
    return sorted(talkers, key=lambda talker: talker.rest.centre.real)


def _talker_at(sample: Sequence[Frame], shown: int, square: Window) -> Talker | None:
    """Fit the mesh to the mean picture of a detected face, which has no one vowel in it."""
    guess, size = square.part(_USUAL_EYES), size_of(sample[shown])
    if not is_inside(guess.at(-0.2j), size):
        return None
    greys = [grey_of(frame) for frame in sample]
    matches = _matches(greys, shown, guess)
    alike = [number for number, match in enumerate(matches) if match.likeness >= CLOSE]
    mouths = np.array([matches[n].eyes.part(_USUAL_MOUTH).crop(greys[n], (16, 12)) for n in alike])
    oddness = np.abs(mouths - np.median(mouths, axis=0)).sum(axis=(1, 2))
    typical = np.array(alike)[oddness <= _ODD * np.median(oddness)].tolist()
    around = guess.relative(square)
    portrait = _mean_portrait([(sample[n], matches[n].eyes.part(around)) for n in typical])
    mesh = fit_portrait(portrait, square)
    if not mesh.is_whole_face(size):
        return None
    better = mesh.square
    closer = cut_portrait(portrait, whole(portrait).part(square.relative(better)))
    if mesh.fits_badly_in(square):
        mesh = fit_portrait(closer, better)
    # The network's error on the mirror image is another, so the mean of the two is steadier.
    mirrored = fit_portrait(np.ascontiguousarray(closer[:, ::-1]), Window(0, 1)).lips
    other = better.part(Window(-mirrored.centre.conjugate(), mirrored.across.conjugate()))
    rest = Window((mesh.lips.centre + other.centre) / 2, (mesh.lips.across + other.across) / 2)
    correction = guess.relative(mesh.eyes)
    matches = [match._replace(eyes=match.eyes.part(correction)) for match in matches]
    lips = mesh.eyes.relative(rest)
    places = _places(matches)
    in_view = [eyes if eyes and is_in_view(eyes.part(lips), size) else None for eyes in places]
    template = _mean_template(greys, matches)
    return Talker(template, in_view if any(in_view) else places, lips, mesh, rest)


def _mean_portrait(squares: Sequence[tuple[Frame, Window]]) -> Image:
    """Return the mean of some frames' squares. Colour is dearer, and two frames give enough."""
    coloured = mean_image([cut_portrait(*pair) for pair in squares[:: math.ceil(len(squares) / 2)]])
    if len(squares) <= 2:
        return coloured
    greys = [crop_grey(frame, square, (SIDE, SIDE), rough=True) for frame, square in squares]
    _, red, blue = cv2.split(cv2.cvtColor(coloured, cv2.COLOR_RGB2YCrCb))
    merged = cv2.merge([mean_image(greys), red, blue])
    return np.asarray(cv2.cvtColor(merged, cv2.COLOR_YCrCb2RGB), np.uint8)


def mean_image(images: Sequence[Image]) -> Image:
    """Return the mean of some images."""
    total = np.zeros(images[0].shape, np.float32)
    for image in images:
        cv2.accumulate(image, total)
    return np.asarray(cv2.convertScaleAbs(total, alpha=1 / len(images)), np.uint8)


def _matches(greys: Sequence[Image], shown: int, eyes: Window) -> list[Match]:
    """Return where the face with these `eyes` in the frame numbered `shown` is in every frame."""
    template = Template(rigid_patch(greys[shown], eyes))
    matches = {shown: template.register(greys[shown], eyes)._replace(eyes=eyes, likeness=1.0)}
    for onwards in (range(shown + 1, len(greys)), range(shown - 1, -1, -1)):
        last = eyes
        for number in onwards:
            matches[number] = template.find_near(greys[number], last)
            if matches[number].likeness >= ROUGH:
                last = matches[number].eyes
    return [matches[number] for number in range(len(greys))]


def _places(matches: Sequence[Match]) -> list[Window | None]:
    return [match.eyes if match.likeness >= CLOSE else None for match in matches]


def _mean_template(greys: Sequence[Image], matches: Sequence[Match]) -> Template:
    """Return a template that has no blink or noise in it."""
    pairs = zip(greys, matches, strict=True)
    patches = [rigid_patch(grey, match.eyes) for grey, match in pairs if match.likeness >= CLOSE]
    return Template(mean_image(patches))


def _talks(talker: Talker, sample: Sequence[Frame]) -> bool:
    """Whether the lips' picture changes more than the nose's, which a nod changes too."""
    seen = [(grey_of(f), eyes) for f, eyes in zip(sample, talker.eyes, strict=True) if eyes]
    changes = []
    for middle in (talker.lips.centre, talker.lips.centre - 0.6j):
        crops = [eyes.part(Window(middle, 0.9)).crop(grey, (20, 10)) for grey, eyes in seen]
        levels = np.array(crops, np.float32) + 1
        levels /= levels.mean(axis=(1, 2), keepdims=True)
        changes.append(float(levels.std(axis=0).mean()))
    return changes[0] - changes[1] > _TALKING
