"""Thresholds in plain sentences."""

from collections.abc import Iterator

from eigenlips.analysis.report.findings.claims import MOST_POINTS, Finding
from eigenlips.analysis.report.wording import capital, counted, number, who
from eigenlips.analysis.results import Results


def of_tracks(results: Results) -> Iterator[Finding]:
    """Yield the thresholds that the lead observer's tracks measured, which are not compared."""
    tracks = results.rows("tracks", observer=results.lead)
    if tracks.empty:
        return
    finding = Finding(
        f"{capital(who(results.lead))} ran {counted(len(tracks), 'adaptive track')}, of which "
        f"{tracks['threshold'].count():,} gave a threshold."
    )
    for name, own in list(tracks.groupby("track", sort=False))[:MOST_POINTS]:
        facts = [f"{count} {flag}" for flag, count in own["flag"].value_counts().items() if flag]
        if len(found := own["threshold"].dropna()):
            ends = " to ".join(dict.fromkeys(number(end, 1) for end in (found.min(), found.max())))
            facts.insert(0, f"{len(found)} gave {own['factor'].iloc[0]} {ends}")
        finding.add(f"{name}: {'; '.join(facts)}.")
    yield finding
