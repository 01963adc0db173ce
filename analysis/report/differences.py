"""The contrasts in plain sentences."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from eigenlips.analysis.report.wording import (
    MOST_POINTS,
    Finding,
    capital,
    counted,
    listed,
    number,
    p_is,
    span,
    who,
)
from eigenlips.analysis.results import Results
from eigenlips.analysis.trials.scored import ALL
from eigenlips.conditions import Condition

Where = Callable[[pd.DataFrame], str]


def between_conditions(results: Results) -> Iterator[Finding]:
    """Yield a finding for each question that the conditions ask, and one on what is left open."""
    rows = results.rows("contrasts", observer=results.lead, family="conditions")
    margin = f"{100 * results.settings.margin:g}"
    actions: dict[str, tuple[str, Where]] = {
        "channels": ("adding channels", _steps),
        "training": ("being in the coder’s training set", _counts),
        "original": ("coding the original", lambda some: f"in {listed(some['a'], 5)}"),
    }
    topics = {"resolution": "resolutions", "fps": "frame rates"}
    for question, asked in rows.groupby("question", sort=False):
        if question in actions and all(map(_is_plain, asked["a"])):
            yield Finding(_effect(asked, *actions[question], margin), _points(asked, margin))
        else:
            topic = actions[question][0] if question in actions else topics.get(question)
            yield _tally(asked, f"on {topic}" if topic else "between conditions", margin)
    undecided = rows[rows["verdict"] == "undecided"]
    if sizes := undecided.groupby(["subjects_needed", "items_needed"]).size().to_dict():
        yield Finding(
            f"No significant difference does not mean none: in {len(undecided)} of "
            f"{counted(len(rows), 'comparison')} of conditions, it could still exceed "
            f"{margin} points.",
            [
                f"If there truly is none, showing that with 80% power takes about {subjects:,} "
                f"subjects and {items:,} items a condition"
                + (f" ({count} of these comparisons)." if count < len(undecided) else ".")
                for (subjects, items), count in sizes.items()
            ],
        )


def between_observers(results: Results) -> Iterator[Finding]:
    """Yield the lead observer against the machines, over all conditions where that can be done."""
    rows = results.rows("contrasts", observer=results.lead, family="observers")
    if not len(rows):
        return
    overall = rows[(rows["condition"] == ALL) | ~rows["b"].duplicated(keep=False)]
    shown = overall if len(overall) == rows["b"].nunique() else rows
    claims = [
        f"{_size(some)} points {side} {listed(f'“{name}”' for name in some['b'].unique())}"
        for side, some in zip(("above", "below"), _different(shown), strict=True)
        if len(some)
    ]
    outcome = f"scored {', and '.join(claims)}{'' if shown is overall else ' in some conditions'}"
    if not claims:
        outcome = f"did not differ significantly from {listed(map(who, shown['b'].unique()), 3)}"
    points = _points(shown, f"{100 * results.settings.margin:g}")
    single = rows[(rows["b"] == rows["b"].iloc[0]) & ~rows.index.isin(shown.index)]
    for side, some in zip(("above", "below"), _different(single), strict=True):
        if len(some):
            points.append(
                f"In {listed(some['condition'], 6)}, {who(results.lead)} scored {_size(some)} "
                f"points {side} {who(some['b'].iloc[0])} (each p < 0.05)."
            )
    yield Finding(f"On the same clips, {who(results.lead)} {outcome}.", points)


def between_groups(results: Results) -> Iterator[Finding]:
    """Yield one group of subjects against another."""
    if len(rows := results.rows("contrasts", observer=results.lead, family="groups")):
        yield _tally(rows, "between groups", f"{100 * results.settings.margin:g}")


def _effect(rows: pd.DataFrame, action: str, where: Where, margin: str) -> str:
    if (rows["verdict"] == "untestable").all():
        return f"The effect of {action} cannot be tested with these data."
    claims = [
        f"{verb} accuracy by {_size(some)} points {where(some)}"
        for verb, some in zip(("raised", "lowered"), _different(rows), strict=True)
        if len(some)
    ]
    if len(same := rows[rows["verdict"] == "equivalent"]):
        claims.append(f"changed accuracy by less than {margin} points {where(same)}")
    if not claims:
        return f"These data do not settle whether {action} changes accuracy."
    rest = rows["verdict"].isin(("undecided", "untestable")).sum()
    left = f" {counted(rest, 'other comparison')} {'is' if rest == 1 else 'are'} not settled."
    return f"{capital(action)} {', and '.join(claims)}.{left if rest else ''}"


def _tally(rows: pd.DataFrame, topic: str, margin: str) -> Finding:
    points = _points(rows, margin)
    if len(rows) == 1:
        return Finding(points[0], [])
    different, same = sum(map(len, _different(rows))), (rows["verdict"] == "equivalent").sum()
    return Finding(
        f"Of {len(rows)} comparisons {topic}, {different or 'none'} showed a difference, and "
        f"{same or 'none'} showed equivalence within {margin} points.",
        points,
    )


def _different(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the contrasts that are significantly above zero, and those below."""
    rows = rows[rows["verdict"].str.startswith("different")]
    return rows[rows["difference"] > 0], rows[rows["difference"] < 0]


def _size(rows: pd.DataFrame) -> str:
    sizes = 100 * rows["difference"].abs()
    return " to ".join(dict.fromkeys(number(size, 0) for size in (sizes.min(), sizes.max())))


def _is_plain(name: str) -> bool:
    return (condition := Condition.parse(name)) is not None and not (
        condition.resolution or condition.fps
    )


def _channels(name: str) -> int:
    return (condition.channels or 0) if (condition := Condition.parse(name)) else 0


def _steps(rows: pd.DataFrame) -> str:
    steps = sorted({(_channels(row.b), _channels(row.a)) for row in rows.itertuples()})
    return f"({listed((f'from {few} to {many}' for few, many in steps), 4)})"


def _counts(rows: pd.DataFrame) -> str:
    return f"at {listed(map(str, sorted(set(map(_channels, rows['a'])))))} channels"


def _points(rows: pd.DataFrame, margin: str) -> list[str]:
    shown = rows.sort_values("p").head(MOST_POINTS).sort_index()
    points = [_sentence(row, margin) for row in shown.itertuples()]
    if more := len(rows) - len(shown):
        points.append(f"These have the smallest p; the tables hold {more} more.")
    return points


def _sentence(row: Any, margin: str) -> str:
    a, b = (who(name) if row.family == "observers" else name for name in (row.a, row.b))
    where = {"": "", ALL: "Over all conditions, "}.get(row.condition, f"In {row.condition}, ")
    side, other, ends = "above", "below", (row.ci_low, row.ci_high)
    if row.difference < 0:
        side, other, ends = "below", "above", (-row.ci_high, -row.ci_low)
    sentence = f"{where}{a} scored {number(100 * abs(row.difference), 1)} points {side} {b}"
    if row.verdict == "untestable":
        return f"{sentence}; no test can be computed."
    within = f": equivalent within {margin} points ({p_is(row.p_equivalence_holm)})"
    verdict = {"different": "", "undecided": ": not settled"}.get(row.verdict, within)
    interval = span(*ends, 100, 1)
    if ends[0] < 0:
        interval = f"{number(-100 * ends[0], 1)} {other} to {number(100 * ends[1], 1)} {side}"
    return f"{sentence} (95% CI {interval}; {p_is(row.p_holm)}){verdict}."
