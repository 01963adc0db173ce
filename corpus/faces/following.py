"""Following the talker's head from frame to frame.

Registration does nearly all of it. The mesh runs only when the head has turned so far that no
template fits, and gives the template for that pose. The detector runs only when the face is lost.
"""

from collections.abc import Iterator
from typing import NamedTuple

from eigenlips.corpus.faces import detector
from eigenlips.corpus.faces.drawn import NO_LIPS, lip_likeness
from eigenlips.corpus.faces.mesh import Mesh, fit_mesh
from eigenlips.corpus.faces.registration import CLOSE, ROUGH, Match, Template, rigid_patch
from eigenlips.corpus.faces.shots import Shots
from eigenlips.corpus.faces.talkers import Talker, is_in_view
from eigenlips.corpus.media.frames import DecodedFrame, Image
from eigenlips.corpus.pixels import size_of
from eigenlips.corpus.windows import Size, Window

_PAUSE = 0.2  # seconds between uses of the networks, while something will do without them
_GLIDE = 0.2  # seconds in which the window passes from one pose's place to the next's
_FARTHEST_GLIDE = 0.5  # eye distances: a window that was further off was not on the mouth
_SUDDEN = 0.05  # the fall in likeness, from one frame to the next, at which a cut is possible
_HIDDEN = 11.0  # a presence this low, and this far under the talker's, is of a half-hidden face
_JOLT = 0.15  # the fall at which the networks run however lately they did
_POSES = 4  # the recent ones that are tried, beside the first
_NEARBY = Window(0, 2)  # where a lost face is looked for first, relative to its last square


class _Pose(NamedTuple):
    template: Template
    lips: Window  # relative to the eyes


class HeadFollower:
    """Gives the place of the talker's resting lips in each frame of a recording, in order.

    Attributes
    ----------
    shots : Shots
        The cuts that it has met.
    """

    def __init__(self, talker: Talker, fps: float) -> None:
        self.shots = Shots(fps)
        self._talker = talker
        self._pause = max(1, round(_PAUSE * fps))
        self._kept = max(0.0, 1 - 1 / (_GLIDE * fps))  # of the offset, from frame to frame
        self._pose = self._home = _Pose(talker.template, talker.lips)
        self._recent: list[_Pose] = []
        self._eyes = next(eyes for eyes in talker.eyes if eyes)
        self._offset = Window(0, 1)
        self._likeness = 1.0  # of the last frame's match
        self._networks_ran = -self._pause

    def follow(self, number: int, frame: DecodedFrame) -> Window | None:
        """Return the lips' centre and the eye distance, or None if they are not in view."""
        grey = frame.luma()
        match = self._pose.template.find_near(grey, self._eyes)
        if match.likeness < max(CLOSE, self._likeness - _SUDDEN):
            match = self._change_pose(number, frame, grey, match)
        self._likeness = match.likeness
        if match.likeness < ROUGH:
            return None
        self._eyes = match.eyes
        lips = match.eyes.part(self._pose.lips)
        if not is_in_view(lips, size_of(frame)):
            return None
        self.shots.see(number, frame, match)
        offset = self._offset
        self._offset = Window(offset.centre * self._kept, 1 + (offset.across - 1) * self._kept)
        return lips.part(offset)

    def _change_pose(self, number: int, frame: DecodedFrame, grey: Image, present: Match) -> Match:
        """Change to a pose that fits better than the `present` one, if there is any."""
        pose, match = self._pose, present
        for known in (self._home, *self._recent):
            if known is not self._pose:
                tried = known.template.register(grey, self._eyes)
                if tried.likeness >= max(CLOSE, match.likeness):
                    pose, match = known, tried
        urgent = match.likeness < ROUGH <= self._likeness or match.likeness < self._likeness - _JOLT
        if match.likeness < CLOSE and (urgent or number >= self._networks_ran + self._pause):
            self._networks_ran = number
            lost = present.likeness < ROUGH
            if mesh := self._find_mesh(frame, self._eyes if lost else present.eyes, lost):
                pose, match = self._home, self._home.template.register(grey, mesh.eyes)
                if not lost or match.likeness < CLOSE:
                    pose = self._pose_of(mesh, grey)
                    match = pose.template.register(grey, mesh.eyes)
        if pose is not self._pose:
            before = present.eyes.part(self._pose.lips).part(self._offset)
            continuous = self._likeness >= ROUGH and present.likeness > self._likeness - _JOLT
            offset = match.eyes.part(pose.lips).relative(before)
            glides = continuous and abs(offset.centre) < _FARTHEST_GLIDE
            self._offset = offset if glides else Window(0, 1)
            self._pose = pose
            if pose is not self._home:
                others = [known for known in self._recent if known is not pose]
                self._recent = [pose, *others][:_POSES]
        return match

    def _find_mesh(self, frame: DecodedFrame, eyes: Window, lost: bool) -> Mesh | None:
        """Return the face at `eyes`, or else the nearest that is not a bystander's."""
        first, size = self._talker.mesh, size_of(frame)
        if first is None:
            return None
        square = eyes.part(first.eyes.relative(first.square))
        for found in _searches(frame, square, lost):
            if faces := [face for face in found if self._may_be_talker(face, first, size)]:
                face = min(faces, key=lambda face: abs(face.eyes.centre - eyes.centre))
                return fit_mesh(frame, face.square) if face.fits_badly_in(square) else face
        return None

    def _may_be_talker(self, face: Mesh, first: Mesh, size: Size) -> bool:
        """Whether a face is no bystander's, and is as well in view as the `first` was."""
        if any(detector.is_same_face(other, face.square) for other in self._talker.bystanders):
            return False
        if face.is_cut_off(size) and not first.is_cut_off(size):
            return False
        return face.presence > min(first.presence - _HIDDEN, _HIDDEN)

    def _pose_of(self, mesh: Mesh, grey: Image) -> _Pose:
        first, rest = self._talker.mesh, self._talker.rest
        assert first is not None
        span = mesh.lips.across * rest.across / first.lips.across
        lips = Window(first.carry(rest.centre, mesh), span)
        return _Pose(Template(rigid_patch(grey, mesh.eyes)), mesh.eyes.relative(lips))


def _searches(frame: DecodedFrame, square: Window, lost: bool) -> Iterator[list[Mesh]]:
    """Yield the faces that ever dearer searches find, from the `square` where one last was.

    A face that is `lost` must be detected again. Beside its square, the mesh would see a face all
    the same, and put it in the wrong place.
    """
    size = size_of(frame)
    if lost:
        yield detector.faces_in(frame, [square.part(_NEARBY)])
    else:
        face = fit_mesh(frame, square)
        if face.is_whole_face(size) and lip_likeness(face) > NO_LIPS:
            yield [face]
    yield detector.faces_in(frame, [detector.whole_frame(size)])
    if 5 * abs(square.across) < max(size):
        side = max(4 * abs(square.across), max(size) / 4)
        yield detector.faces_in(frame, detector.tiles(size, side))
