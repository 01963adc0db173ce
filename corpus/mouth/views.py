"""How the mesh is shown the mouth that a window holds: in the talker's face, or in a drawn one."""

from typing import NamedTuple

from eigenlips.corpus.faces.detector import faces_in
from eigenlips.corpus.faces.drawn import SURELY_LIPS, fit_mouth, lip_likeness
from eigenlips.corpus.faces.mesh import OUTER_LIP, Mesh, fit_mesh
from eigenlips.corpus.pixels import Frame, size_of
from eigenlips.corpus.windows import Window, is_inside

DROP = 0.03j
"""From the lips' resting centre to the window's, in window widths: room for the jaw."""

MOUTH_WIDTH = 0.79
"""A resting mouth's width, in eye distances."""

_USUAL_SQUARE, _USUAL_EYES = Window(-0.7j, 4), -1.1j  # from the lips, in eye distances
_OTHER_WIDTHS = (1.9, 1.0, 2.8)  # of a window, in eye distances
_MOST_FITS = 3


class MouthView(NamedTuple):
    """Where a mouth and its face are, relative to a window.

    Attributes
    ----------
    lips : Window
        The lips' centre, and the eye distance.
    square : Window or None
        The mesh's square round the face, or None if no whole face shows.
    """

    lips: Window
    square: Window | None

    def fit(self, frame: Frame, window: Window) -> Mesh:
        """Return the mesh of the mouth that `window` holds in `frame`."""
        if self.square is None:
            return fit_mouth(frame, window.part(self.lips))
        return fit_mesh(frame, window.part(self.square))


def mouth_window(lips: Window, width: float) -> Window:
    """Return the window, `width` eye distances wide, for lips of this centre and eye distance."""
    return lips.part(Window(DROP * width, width))


def usual_lips(width: float) -> Window:
    """Return where `mouth_window` has the lips, relative to itself."""
    return Window(-DROP, 1 / width)


def find_view(frame: Frame, window: Window, width: float) -> tuple[MouthView, Mesh]:
    """Find the mouth in a `window` that is probably `width` eye distances wide.

    Returns the best view and its mesh, even if there is no mouth: ask `holds_mouth`.
    """
    lips, size = window.part(usual_lips(width)), size_of(frame)
    if is_inside(lips.at(_USUAL_EYES), size):
        square = lips.part(_USUAL_SQUARE)
        mesh = fit_mesh(frame, square)
        # In a square that is well off the face, the mesh puts the lips where it expects them.
        sure = not mesh.fits_badly_in(square) and lip_likeness(mesh) >= SURELY_LIPS
        if not sure and mesh.is_whole_face(size):
            square, mesh = mesh.square, fit_mesh(frame, mesh.square)
            sure = not mesh.fits_badly_in(square) and lip_likeness(mesh) >= SURELY_LIPS
        if sure and mesh.is_whole_face(size) and _is_within(mesh, window):
            return view_of_face(mesh, window), mesh
    if faces := faces_in(frame):
        mesh = min(faces, key=lambda face: abs(face.lips.centre - window.centre))
        return view_of_face(mesh, window), mesh
    best = settle_on_lips(frame, lips)
    if lip_likeness(best[1]) < SURELY_LIPS or not _is_within(best[1], window):
        others = [settle_on_lips(frame, window.part(usual_lips(w))) for w in _OTHER_WIDTHS]
        best = max(
            [best, *others], key=lambda pair: (_is_within(pair[1], window), lip_likeness(pair[1]))
        )
    return MouthView(window.relative(best[0]), None), best[1]


def view_of_face(mesh: Mesh, window: Window) -> MouthView:
    """Return the view of a whole face."""
    return MouthView(window.relative(mesh.lips), window.relative(mesh.square))


def holds_mouth(view: MouthView) -> bool:
    """Whether the window has the lips well inside it."""
    return abs(view.lips.centre.real) < 0.3 and abs(view.lips.centre.imag) < 0.25


def settle_on_lips(frame: Frame, lips: Window) -> tuple[Window, Mesh]:
    """Move and scale a guess at a mouth with no face, until the mesh agrees with it."""
    mesh = fit_mouth(frame, lips)
    for _ in range(_MOST_FITS - 1):
        outer = mesh.points[OUTER_LIP]
        scale = abs(outer[10] - outer[0]) / MOUTH_WIDTH / abs(lips.across)
        found = Window(mesh.lips.centre, lips.across * float(scale))
        if abs(lips.relative(found).centre) < 0.1 and 0.87 < scale < 1.15:
            break
        better = fit_mouth(frame, found)
        if lip_likeness(better) < lip_likeness(mesh) - 0.03:
            break
        lips, mesh = found, better
    return lips, mesh


def _is_within(mesh: Mesh, window: Window) -> bool:
    return holds_mouth(view_of_face(mesh, window))
