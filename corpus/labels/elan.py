"""ELAN's annotation files (``.eaf``).

pympi reads them too, but gives a dependent annotation its top ancestor's times, which are not a
word's own, and fails on a file that names no schema.
"""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from eigenlips.corpus.clips import Word
from eigenlips.corpus.labels.content import Clock, LabelFile, Tier
from eigenlips.corpus.media.containers import VIDEO_SUFFIXES
from eigenlips.errors import InputError
from eigenlips.vocabulary import fold

_DEEPEST = 50  # tiers that depend on one another


@dataclass(frozen=True)
class _Place:
    """Where an annotation lies. A time is None where its boundary was never aligned."""

    start: float | None
    end: float | None
    is_shared: bool = False
    """Whether the interval is a parent's, which was divided without times."""


def parse_eaf(path: Path) -> LabelFile:
    """Read every tier, with times in seconds into the linked recording."""
    try:
        root = ElementTree.parse(path).getroot()
        if root.tag != "ANNOTATION_DOCUMENT":
            raise ValueError("it does not open as one")
        clock, offset = _clock(root, path)
        places = _places(root, offset)
        tiers = [_tier(element, places) for element in root.iterfind("TIER")]
    except InputError:
        raise
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(
            f"{path} cannot be read as an ELAN file: {cause[:80]}. Save it again from ELAN."
        ) from error
    return LabelFile(path, tiers, clock=clock)


def _clock(root: Element, path: Path) -> tuple[Clock, float]:
    """Return the linked file's clock, and the milliseconds into it at which ELAN's time is 0."""
    header = root.find("HEADER")
    if header is not None and header.get("TIME_UNITS", "milliseconds") != "milliseconds":
        raise ValueError("its times are not in milliseconds")
    offsets = {
        PureWindowsPath(fold(unquote(link.get("MEDIA_URL", "")))): float(link.get("TIME_ORIGIN", 0))
        for link in root.iterfind("HEADER/MEDIA_DESCRIPTOR")
    }
    videos = [link for link in offsets if link.suffix in VIDEO_SUFFIXES]
    links = videos or list(offsets)
    own = [link for link in links if link.stem == fold(path.stem)] or links
    if len({offsets[link] for link in own}) > 1:
        raise InputError(
            f"{path} links {' and '.join(link.name[:60] for link in own[:3])} at different "
            "offsets. Name it as the talker's video is named there, or unlink the others in ELAN."
        )
    if not own:
        return "player", 0
    return "player" if videos else "sound", offsets[own[0]]


def _places(root: Element, offset: float) -> dict[str, _Place]:
    """Return each annotation's place, by its id."""
    times: dict[str, float | None] = {}
    for slot in root.iterfind("TIME_ORDER/TIME_SLOT"):
        value = slot.get("TIME_VALUE")
        times[slot.attrib["TIME_SLOT_ID"]] = (float(value) + offset) / 1000 if value else None
    places = {}
    for annotation in root.iterfind("TIER/ANNOTATION/ALIGNABLE_ANNOTATION"):
        start, end = (times[annotation.attrib[f"TIME_SLOT_REF{n}"]] for n in (1, 2))
        places[annotation.attrib["ANNOTATION_ID"]] = _Place(start, end)

    parents: dict[str, str] = {}
    has_siblings = set()
    for tier in root.iterfind("TIER"):
        children = tier.iterfind("ANNOTATION/REF_ANNOTATION")
        own = {child.attrib["ANNOTATION_ID"]: child.attrib["ANNOTATION_REF"] for child in children}
        counts = Counter(own.values())
        has_siblings |= {child for child, parent in own.items() if counts[parent] > 1}
        parents |= own
    for child in parents:
        line = [child]
        while line[-1] in parents and len(line) < _DEEPEST:
            line.append(parents[line[-1]])
        places[child] = replace(places[line[-1]], is_shared=not has_siblings.isdisjoint(line))
    return places


def _tier(element: Element, places: dict[str, _Place]) -> Tier:
    tier = Tier(element.attrib["TIER_ID"], speaker=element.get("PARTICIPANT", "").strip())
    start = None
    texts: list[str] = []
    for annotation in element.iterfind("ANNOTATION/*"):
        place = places[annotation.attrib["ANNOTATION_ID"]]
        text = annotation.findtext("ANNOTATION_VALUE", "")
        if place.start is None or place.end is None or place.is_shared:
            tier.untimed.append(text)
        else:
            tier.intervals.append(Word(text, place.start, place.end))

        # An utterance runs from one aligned boundary to the next.
        if place.start is not None:
            start, texts = place.start, []
        texts.append(text)
        if start is not None and place.end is not None:
            last = tier.utterances[-1] if tier.utterances else None
            if last and place.is_shared and (last.start, last.end) == (start, place.end):
                texts.insert(0, tier.utterances.pop().text)
            tier.utterances.append(Word(" ".join(texts), start, place.end))
            start = None
    return tier
