"""What the words were taken for, in plain sentences."""

from collections.abc import Iterator

import pandas as pd

from eigenlips.analysis.inference.estimates import ALPHA
from eigenlips.analysis.report.findings.claims import MOST_POINTS, Claim, Finding
from eigenlips.analysis.report.names import Names
from eigenlips.analysis.report.wording import counted, listed, number, p_is, percent, span
from eigenlips.analysis.results import Results


def pattern(results: Results, names: Names) -> Iterator[Finding]:
    """Yield the lead observer's visemes, with its other measures of confusion."""
    if results.confusions is None:
        return
    lead = results.lead
    overall = results.confusions.overall(lead)
    pairs = results.rows("confused_pairs", observer=lead, condition=overall)
    if pairs.empty:
        return
    finding = _visemes(results.rows("visemes", observer=lead), pairs)

    [bits] = results.rows("information", observer=lead, condition=overall).itertuples()
    if bits.p_holm < ALPHA:
        carried = f"{number(bits.bits)} of the {number(bits.available_bits)} bits in a word"
        if bits.too_few_answers:
            carried = f"at most {carried}: there are too few answers to correct it fully for bias"
        else:
            carried += ", corrected for bias"
        finding.add(f"A response carried {carried}.", Claim.INFORMATION)
    else:
        finding.add("The responses are not shown to be better than guesses.")
    if len(tests := results.rows("matrix_tests", observer=lead)):
        _add_matrices(finding, tests, names)
    for j in results.rows("j_factors", observer=lead).dropna().tail(1).itertuples():
        finding.add(
            f"The j-factor was {number(j.j, 1)} (95% CI {span(j.j_ci_low, j.j_ci_high, digits=1)})."
            f" It is {j.words:.2g} for words that are equally hard and read independently."
        )
    yield finding


def _visemes(groups: pd.DataFrame, pairs: pd.DataFrame) -> Finding:
    if groups.empty:
        return Finding(
            "No words are shown to be taken for each other more often than their difficulty and "
            "the observers’ favourite answers explain."
        )
    members = [words.split() for words in groups["words"]]
    names = ["{" + ", ".join(words) + "}" for words in members]
    finding = Finding(
        f"The words that look alike (visemes) are {listed(names)}.", claims={Claim.VISEMES}
    )
    for name, group in zip(names[:MOST_POINTS], groups.itertuples(), strict=False):
        finding.add(
            f"Within {name} there were {group.confusions:,} confusions, where difficulty and "
            f"favourite answers explain {group.expected:,.0f} ({p_is(group.p_corrected)}). "
            f"The group kept {percent(group.within)} of its responses."
        )
    commonest = [
        f"“{pair.a}” with “{pair.b}” ({percent(pair.share_of_errors)} of errors)"
        for pair in pairs.itertuples()
        if any(pair.a in words and pair.b in words for words in members)
    ]
    if len(commonest) > 1:
        finding.add(f"The commonest of these were {listed(commonest[:3])}.")
    return finding


def _add_matrices(finding: Finding, tests: pd.DataFrame, names: Names) -> None:
    different = tests[tests["p_holm"] < ALPHA]
    if len(different):
        pairs = (f"{names.quoted(t.a)} against {names.quoted(t.b)}" for t in different.itertuples())
        finding.add(
            f"The confusion matrices differ, in how many errors they hold or in which, in "
            f"{len(different)} of the {len(tests)} comparisons of conditions: {listed(pairs, 3)}.",
            Claim.MATRICES_DIFFER,
        )
    elif tests["least_p"].min() * len(tests) >= ALPHA:
        finding.add(
            f"There are too few subjects or items to show, in {counted(len(tests), 'comparison')}, "
            "that two confusion matrices differ."
        )
    else:
        finding.add("No two conditions’ confusion matrices are shown to differ.")
