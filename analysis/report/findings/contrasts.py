"""The contrasts in plain sentences."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from eigenlips.analysis.inference.design import Design
from eigenlips.analysis.inference.estimates import ALPHA
from eigenlips.analysis.report import wording as w
from eigenlips.analysis.report.findings.accuracy import lowest_and_highest
from eigenlips.analysis.report.findings.claims import MOST_POINTS, Claim, Finding
from eigenlips.analysis.report.names import Names
from eigenlips.analysis.results import Results
from eigenlips.analysis.trials.scored import ALL

_CLAIMS = {
    "conditions": (Claim.CONDITIONS_DIFFER, Claim.CONDITIONS_EQUIVALENT),
    "observers": (Claim.OBSERVERS_DIFFER, Claim.OBSERVERS_EQUIVALENT),
    "groups": (Claim.GROUPS_DIFFER, Claim.GROUPS_EQUIVALENT),
}
_MOST_NAMED = 3  # machines in a headline


def between_conditions(results: Results, names: Names) -> Iterator[Finding]:
    """Yield a finding for each factor that pairs differ in, and one on what is left open."""
    rows = results.rows("contrasts", observer=results.lead, family="conditions")
    if rows.empty:
        return
    margin = _margin(results)
    for name, asked in rows.groupby("question", sort=False):
        factor = str(name)
        action = _action(factor, asked, results.design)
        topic = f"of conditions that differ in {names.factor(factor)}"
        if factor in ("chosen", "condition"):
            topic = "of conditions"
        headline = _summary(asked, names, margin, topic, action)
        if factor == "condition":
            headline = f"{headline} {lowest_and_highest(results, names)}".strip()
        finding = Finding(headline, _points(asked, names, margin), _claims(asked))
        if len(asked) > 1 and _different(rows).empty:
            _add_the_overall_test(finding, results, names)
        question = f"Does {action} change accuracy?" if action else "Do the conditions differ?"
        yield finding.answering(question, "accuracy")

    undecided = rows[rows["verdict"] == "undecided"]
    if len(sizes := undecided.groupby(["subjects_needed", "items_needed"]).size()):
        finding = Finding(
            f"No significant difference does not mean none: in {len(undecided)} of "
            f"{w.counted(len(rows), 'comparison')} of conditions, it is not shown to be under "
            f"{margin} points either."
        )
        for (subjects, items), count in sizes.nlargest(MOST_POINTS).items():
            which = f" ({count} of these comparisons)" if count < len(undecided) else ""
            finding.add(
                f"If there truly is none, showing that with 80% power takes about {subjects:,} "
                f"subjects and {items:,} items a condition{which}."
            )
        yield finding


def _add_the_overall_test(finding: Finding, results: Results, names: Names) -> None:
    """Open with the effect of the only factor, which may be shown though no single pair is."""
    effects = results.rows("effects", observer=results.lead)
    if len(effects) == 1 and (effect := next(effects.itertuples())).p_holm < ALPHA:
        finding.headline = (
            f"Accuracy depended on {names.effect(effect.effect)} ({w.p_is(effect.p_holm)}), but "
            f"which conditions differ is not settled. {finding.headline}"
        )
        finding.claims.add(Claim.MAIN_EFFECT)


def between_observers(results: Results, names: Names) -> Iterator[Finding]:
    """Yield the lead observer against the machines, over all conditions where that can be done."""
    rows = results.rows("contrasts", observer=results.lead, family="observers")
    if rows.empty:
        return
    who, margin = w.who(results.lead), _margin(results)
    overall, single = _overall(rows)
    different = _different(overall)
    clauses = [
        f"{side} than {w.whom(some['b'])}{_sizes(some)}"
        for side, some in _sides(different, "higher", "lower")
    ]
    if len(same := overall[overall["verdict"] == "equivalent"]):
        clauses.append(f"within {margin} points of {w.whom(same['b'])}")
    sentences = [f"On the same clips, {who} scored {', and '.join(clauses)}."] if clauses else []
    if len(rest := overall.drop([*different.index, *same.index])):
        sentences.append(f"No overall difference is shown between {who} and {w.whom(rest['b'])}.")
    finding = _with_single_conditions(" ".join(sentences), overall, single, names, margin)
    question = f"How do {who} compare with the machine{'s' if rows['b'].nunique() > 1 else ''}?"
    yield finding.answering(question if results.scores.panels else "Do the machines differ?")


def between_groups(results: Results, names: Names) -> Iterator[Finding]:
    """Yield one group of subjects against another."""
    if len(rows := results.rows("contrasts", observer=results.lead, family="groups")):
        margin, (overall, single) = _margin(results), _overall(rows)
        headline = _summary(overall, names, margin, "between groups") if len(overall) else ""
        finding = _with_single_conditions(headline, overall, single, names, margin)
        measure = " in accuracy" if results.is_about_thresholds else ""
        yield finding.answering(f"Do the groups differ{measure}?", "groups")


def _overall(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Part each pair's contrast over all its conditions from those in single ones."""
    is_overall = (rows["condition"] == ALL) | ~rows.duplicated(["a", "b"], keep=False)
    return rows[is_overall], rows[~is_overall]


def _with_single_conditions(
    headline: str, overall: pd.DataFrame, single: pd.DataFrame, names: Names, margin: str
) -> Finding:
    """Complete a headline on `overall` contrasts, so that those in `single` conditions agree."""
    different = _different(single)
    pairs = set(_different(overall)[["a", "b"]].itertuples(index=False))
    if not headline or not pairs.issuperset(different[["a", "b"]].itertuples(index=False)):
        compared = w.counted(len(single), "comparison")
        headline += f" Of {compared} in single conditions, {len(different) or 'none'} differed."
    points = _points(overall, names, margin)
    points += [_sentence(row, names, margin) for row in different.nsmallest(3, "p").itertuples()]
    return Finding(headline.strip(), points, _claims(pd.concat([overall, single])))


def _margin(results: Results) -> str:
    return f"{100 * results.settings.margin:g}"


def _claims(rows: pd.DataFrame) -> set[Claim]:
    """Return the claims that the verdicts of one family's contrasts make."""
    differ, equivalent = _CLAIMS[rows["family"].iloc[0]]
    made = {
        "different": {differ},
        "equivalent": {equivalent},
        "different, within the margin": {differ, equivalent},
    }
    return {claim for verdict in set(rows["verdict"]) for claim in made.get(verdict, ())}


def _different(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows["verdict"].str.startswith("different")]


def _sides(rows: pd.DataFrame, up: str, down: str) -> list[tuple[str, pd.DataFrame]]:
    """Return the contrasts that are above zero, and below, each under its word."""
    sides = [(up, rows[rows["difference"] > 0]), (down, rows[rows["difference"] < 0])]
    return [(word, some) for word, some in sides if len(some)]


def _sizes(rows: pd.DataFrame) -> str:
    sizes = 100 * rows["difference"].abs()
    if len(rows) > _MOST_NAMED:
        return f" (by {w.number(sizes.min(), 1)} points or more)"
    return f" (by {w.listed(w.number(size, 1) for size in sizes)} points)"


def _action(factor: str, rows: pd.DataFrame, design: Design) -> str:
    """Say what was done in some contrasts, if they are those of Brooke & Scott."""
    if not design.is_ours or (design.levels["picture"][rows["a"]] != "pca").any():
        return ""
    if factor == "picture" and (design.levels["picture"][rows["b"]] == "original").all():
        return "coding the clips"
    actions = {"channels": "adding channels", "split": "being in the coder’s training set"}
    return actions.get(factor, "")


def _summary(rows: pd.DataFrame, names: Names, margin: str, topic: str, action: str = "") -> str:
    """Count the verdicts of some comparisons on a `topic`, or of what an `action` did."""
    if len(rows) == 1:
        return _sentence(next(rows.itertuples()), names, margin)
    different = _different(rows)
    summary = f"Of {len(rows)} comparisons {topic}, {len(different) or 'none'} showed a difference"
    if action and len(different):
        sides = _sides(different, "raised", "lowered")
        effects = " and ".join(f"{verb} accuracy in {len(some)}" for verb, some in sides)
        summary = f"{w.capital(action)} {effects} of {len(rows)} comparisons"
    elif action:
        summary = f"No single one of {len(rows)} comparisons shows that {action} changes accuracy"
    if same := rows["verdict"].isin(("equivalent", "different, within the margin")).sum():
        summary += f", and {same} of them showed equivalence within {margin} points"
    elif different.empty:
        summary += f". Nor did any show equivalence within {margin} points"
    if different.empty:
        return f"{summary}."
    largest = next(different.loc[[different["difference"].abs().idxmax()]].itertuples())
    which = "In the largest" if len(different) > 1 else "In that one"
    return f"{summary}. {which}, {_higher_or_lower(largest, names)}."


def _points(rows: pd.DataFrame, names: Names, margin: str) -> list[str]:
    if len(rows) == 1 and rows["family"].iloc[0] != "observers":  # the headline has said it
        return []
    shown = rows.sort_values("p").head(MOST_POINTS).sort_index()
    points = [_sentence(row, names, margin) for row in shown.itertuples()]
    if more := len(rows) - len(shown):
        points.append(f"These have the smallest p; the tables hold {more:,} more.")
    return points


def _sides_named(row: Any, names: Names) -> tuple[str, str, str]:
    """Return a contrast's ``a``, its ``b``, and any words for its condition."""
    if row.family == "conditions":
        return names.quoted(row.a), names.quoted(row.b), ""
    where = " over all conditions" if row.condition == ALL else ""
    if row.condition != ALL and len(names.conditions) > 1:
        where = f" with {names.quoted(row.condition)}"
    if row.family == "groups":
        return f"the group “{row.a}”", f"the group “{row.b}”", where
    return w.who(row.a), w.who(row.b), where


def _higher_or_lower(row: Any, names: Names, test: str = "") -> str:
    a, b, where = _sides_named(row, names)
    side = "higher" if row.difference > 0 else "lower"
    size = f"{w.number(100 * abs(row.difference), 1)} points {side}{test}"
    if row.family == "conditions":
        return f"{w.who(row.observer)} scored {size} with {a} than with {b}"
    return f"{a} scored {size} than {b}{where}"


def _sentence(row: Any, names: Names, margin: str) -> str:
    """Give a shown difference its direction in words, and any other its sign."""
    equivalent = f"equivalent within {margin} points ({w.p_is(row.p_equivalence_holm)})"
    if row.verdict.startswith("different"):
        low, high = (row.ci_low, row.ci_high) if row.difference > 0 else (-row.ci_high, -row.ci_low)
        sentence = _higher_or_lower(row, names, f" {w.tested(low, high, row.p_holm, 100, 1)}")
        if row.verdict != "different":
            sentence += f", yet they were {equivalent}"
        return f"{w.capital(sentence)}."
    a, b, where = _sides_named(row, names)
    verdicts = {
        "equivalent": f"{a} and {b} were {equivalent}{where}",
        "undecided": f"neither a difference nor equivalence is shown between {a} and {b}{where}",
        "untestable": f"no test can be computed between {a} and {b}{where}",
    }
    return (
        f"{w.capital(verdicts[row.verdict])}: the first less the second was "
        f"{w.number(100 * row.difference, 1)} points "
        f"{w.tested(row.ci_low, row.ci_high, row.p_holm, 100, 1)}."
    )
