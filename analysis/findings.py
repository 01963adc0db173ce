"""The results in plain sentences, each with its numbers."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from eigenlips.analysis.results import Results
from eigenlips.analysis.scoring import ALL, PANELS, parse
from eigenlips.analysis.wording import capital, listed, number, p_is, percent, span, who

_MOST_POINTS = 6  # under one finding; the tables have the rest


class Finding(NamedTuple):
    """One sentence that can stand alone, and the numbers behind it."""

    headline: str
    points: list[str]


def findings(results: Results) -> list[Finding]:
    """Return the findings about the lead observer, in the order of the papers' questions."""
    parts = (_accuracy, _conditions, _undecided, _curves, _machines, _consistency, _confusions)
    return [finding for part in (*parts, _groups) for finding in part(results)]


def _accuracy(results: Results) -> Iterator[Finding]:
    rows = results.rows("accuracy", observer=results.lead).set_index("condition")
    low, high = rows["accuracy"].idxmin(), rows["accuracy"].idxmax()
    first = "original" if "original" in rows.index else high
    row = rows.loc[first]
    where = "the original clips" if first == "original" else first
    points = []
    if len(rows) > 1 and low != high:
        points.append(
            f"Over the {len(rows)} conditions, accuracy ran from {percent(rows['accuracy'][low])} "
            f"({low}) to {percent(rows['accuracy'][high])} ({high})."
        )
    if row["words"] > row["trials"]:
        points.append(
            f"Every word was right in {percent(row['whole'])} of the trials of {where} "
            f"(95% CI {span(row['whole_ci_low'], row['whole_ci_high'], 100, 1)})."
        )
    others = results.rows("accuracy", condition=first).query("observer != @results.lead")
    if len(others):
        scores = (f"{who(r.observer)} {percent(r.accuracy)}" for r in others.itertuples())
        points.append(f"In the same condition: {listed(scores)}.")
    yield Finding(
        f"{capital(who(results.lead))} got {percent(row['accuracy'])} of the words right in {where} "
        f"(95% CI {span(row['ci_low'], row['ci_high'], 100, 1)}).",
        points,
    )


def _conditions(results: Results) -> Iterator[Finding]:
    rows = results.rows("contrasts", observer=results.lead, family="conditions")
    topics = {
        "channels": ("the number of channels", _channel_steps),
        "training": ("being in the coder’s training set", _channel_counts),
        "original": ("coding the original", _coded),
        "resolution": ("the resolution", _pairs),
        "fps": ("the frame rate", _pairs),
        "conditions": ("the condition", _pairs),
        "chosen": ("the condition", _pairs),
    }
    for question, (topic, name) in topics.items():
        if len(asked := rows[rows["question"] == question] if len(rows) else rows):
            yield Finding(_headline(topic, asked, name, results), _points(asked, results))


def _headline(topic: str, rows: pd.DataFrame, name: Any, results: Results) -> str:
    different = rows[rows["verdict"].str.startswith("different")]
    equivalent = rows[rows["verdict"] == "equivalent"]
    rest = len(rows) - len(different) - len(equivalent)
    if (rows["verdict"] == "untestable").all():
        return f"The effect of {topic} cannot be tested with these data."
    if rest == len(rows):
        return f"The data do not settle whether {topic} matters: they show neither a difference nor equivalence."
    claims = [f"made a difference {name(different)}"] if len(different) else []
    if len(equivalent):
        claims.append(f"made less than {_margin(results)} points of difference {name(equivalent)}")
    left = (
        f" The other {'comparison is' if rest == 1 else f'{rest} are'} not settled." if rest else ""
    )
    return f"{capital(topic)} {', and '.join(claims)}.{left}"


def _channels(name: str) -> int:
    return (condition.channels or 0) if (condition := parse(name)) else 0


def _plain(rows: pd.DataFrame) -> bool:
    """Whether channel counts alone tell these contrasts apart."""
    return all((c := parse(name)) and not (c.resolution or c.fps) for name in rows["a"])


def _channel_steps(rows: pd.DataFrame) -> str:
    steps = sorted({(_channels(r.b), _channels(r.a)) for r in rows.itertuples()})
    return (
        listed((f"from {few} to {many}" for few, many in steps), 4)
        if _plain(rows)
        else _pairs(rows)
    )


def _channel_counts(rows: pd.DataFrame) -> str:
    counts = sorted(set(map(_channels, rows["a"])))
    return f"at {listed(map(str, counts))} channels" if _plain(rows) else _pairs(rows)


def _coded(rows: pd.DataFrame) -> str:
    return f"in {listed(rows['a'], 5)}"


def _pairs(rows: pd.DataFrame) -> str:
    if len(rows) > 2:
        return f"in {len(rows)} comparisons"
    return listed(f"between {row.a} and {row.b}" for row in rows.itertuples())


def _margin(results: Results) -> str:
    return f"{100 * results.settings.margin:g}"


def _points(rows: pd.DataFrame, results: Results) -> list[str]:
    shown = rows.nsmallest(_MOST_POINTS, "p").sort_index() if len(rows) > _MOST_POINTS else rows
    points = [_difference(row, results) for row in shown.itertuples()]
    if more := len(rows) - len(shown):
        points.append(f"These have the smallest p; the tables hold {more} more.")
    return points


def _difference(row: Any, results: Results) -> str:
    a, b = (who(name) if row.family == "observers" else name for name in (row.a, row.b))
    where = {"": "", ALL: "Over all conditions, "}.get(row.condition, f"In {row.condition}, ")
    size = abs(row.difference)
    side, ends = ("above", (row.ci_low, row.ci_high))
    if row.difference < 0:
        side, ends = "below", (-row.ci_high, -row.ci_low)
    sentence = f"{where}{a} scored {number(100 * size, 1)} points {side} {b}"
    if row.verdict == "untestable":
        return f"{sentence}; no test can be computed."
    verdict = {
        "different": "",
        "undecided": ": not settled",
    }.get(row.verdict, f": within ±{_margin(results)} points ({p_is(row.p_equivalence_holm)})")
    return f"{sentence} (95% CI {span(*ends, 100, 1)}; {p_is(row.p_holm)}){verdict}."


def _undecided(results: Results) -> Iterator[Finding]:
    rows = results.rows("contrasts", observer=results.lead, family="conditions")
    points = []
    if len(rows) and len(sized := rows.dropna(subset="subjects_needed")):
        for (subjects, items), alike in sized.groupby(["subjects_needed", "items_needed"]):
            points.append(
                f"For {len(alike)} of them, about {subjects:,} subjects and {items:,} items a "
                f"condition would show equivalence with 80% power, if there is truly no difference."
            )
    if points:
        yield Finding(
            f"“No significant difference” does not mean “the same”: {(rows['verdict'] == 'undecided').sum()} of the "
            f"{len(rows)} comparisons of conditions could still hide more than {_margin(results)} points.",
            points,
        )


def _curves(results: Results) -> Iterator[Finding]:
    for row in results.rows("curves", observer=results.lead).head(_MOST_POINTS).itertuples():
        series = "" if row.series == "original" else f" for the series of {row.series}"
        if np.isnan(row.knee):
            yield Finding(f"Accuracy{series} did not rise above chance, so it has no knee.", [])
            continue
        ends = f"95% CI {_within(row.knee_ci_low, row)} to {_within(row.knee_ci_high, row)}"
        points = [
            "The knee is where the fitted curve has made 90% of its rise from chance to its "
            f"ceiling of {percent(row.ceiling)}. The curve misses the scores by at most "
            f"{number(100 * row.largest_miss, 1)} points."
        ]
        if not np.isnan(row.channels_95):
            reach = f"95% CI {_within(row.channels_95_ci_low, row)} to {_within(row.channels_95_ci_high, row)}"
            points.append(
                f"Reaching 95% of the original’s score takes {_within(row.channels_95, row)} channels ({reach})."
            )
        if not np.isnan(getattr(row, "variance_slope", np.nan)):
            slope = span(row.variance_slope_ci_low, row.variance_slope_ci_high, digits=1)
            at_knee = f" At the knee the coder accounts for {percent(row.variance_at_knee)}."
            points.append(
                f"Accuracy changed by {number(row.variance_slope, 1)} points (95% CI {slope}) for "
                f"each point of variance accounted for (r = {number(row.variance_r)} over the "
                f"channel counts).{at_knee if row.fewest <= row.knee <= row.most else ''}"
            )
        yield Finding(
            f"Intelligibility{series} has its knee at {_within(row.knee, row)} channels ({ends}).",
            points,
        )


def _within(channels: float, curve: Any) -> str:
    """Write a channel count, without a figure for what lies beyond those tested."""
    if channels > curve.most:
        return f"more than {curve.most}"
    return f"fewer than {curve.fewest}" if channels < curve.fewest else number(channels, 1)


def _machines(results: Results) -> Iterator[Finding]:
    rows = results.rows("contrasts", observer=results.lead, family="observers")
    if not len(rows):
        return
    overall = rows.drop_duplicates("b", keep="last")
    overall = overall[
        (overall["condition"] == ALL) | (overall["b"].map(rows["b"].value_counts()) == 1)
    ]
    shown = overall if len(overall) == rows["b"].nunique() else rows
    different = shown[shown["verdict"].str.startswith("different")]
    claims = [
        f"{side} {listed(f'“{name}”' for name in names.unique())}"
        for side, names in (
            ("better than", different["b"][different["difference"] > 0]),
            ("worse than", different["b"][different["difference"] < 0]),
        )
        if len(names)
    ]
    scope = "" if shown is overall else " in some conditions"
    outcome = (
        f"did {', and '.join(claims)}{scope}"
        if claims
        else "were not shown to differ from the machines"
    )
    yield Finding(f"On the same clips, {who(results.lead)} {outcome}.", _points(shown, results))


def _consistency(results: Results) -> Iterator[Finding]:
    lead = results.lead
    rows = results.rows("consistency", a=lead) if lead in PANELS else pd.DataFrame()
    if not len(rows):
        return
    rows = rows.drop_duplicates("b", keep="last").set_index("b")
    agreement = results.rows("item_agreement", a=lead).set_index("b")
    points = []
    for name, row in rows.head(_MOST_POINTS).iterrows():
        other = "each other" if name == lead else who(str(name))
        if np.isnan(row["kappa"]):
            points.append(f"With {other}: undefined, as one side made no errors or only errors.")
            continue
        point = f"With {other}: κ = {number(row['kappa'])} (95% CI {span(row['ci_low'], row['ci_high'])})"
        if name in agreement.index and not np.isnan(r := agreement["r"][name]):
            point += f"; item difficulty r = {number(r)}"
        if row["shared_mistakes"]:
            point += f"; the same wrong word in {percent(row['same_mistake'])} of shared mistakes"
        points.append(point + ".")
    kappas = rows["kappa"].dropna()
    machines = kappas.drop(lead, errors="ignore")
    claims = [f"{number(kappas[lead])} among themselves"] if lead in kappas else []
    if len(machines):
        claims.append(
            f"{'at most ' * (len(machines) > 1)}{number(machines.max())} with {'a' if len(machines) > 1 else 'the'} machine"
        )
    headline = f"The error consistency of {who(lead)} was {listed(claims) or 'undefined'}"
    yield Finding(f"{headline} (0 is chance; 1 is failing on the very same words).", points)


def _confusions(results: Results) -> Iterator[Finding]:
    lead = results.lead
    pairs = results.rows("confused_pairs", observer=lead)
    if not len(pairs):
        return
    overall = pairs["condition"].iloc[0]
    pairs = pairs[pairs["condition"] == overall].head(3)
    named = (
        f"“{r['a']}” with “{r['b']}” ({percent(r['share_of_errors'])} of errors)"
        for r in pairs.to_dict("records")
    )
    bits = results.rows("information", observer=lead, condition=overall).iloc[0]
    points = [
        f"A response carried {number(bits['bits'])} of the {number(bits['available_bits'])} bits "
        "in a word, corrected for bias."
    ] * bool(np.isfinite(bits["bits"]))
    groups = results.rows("visemes", observer=lead)["words"]
    if len(groups) > 1 and len(joined := groups[groups.str.contains(" ")]):
        sets = listed(f"{{{words.replace(' ', ', ')}}}" for words in joined)
        points.append(
            f"The words fall into {len(groups)} visemes; those that look alike are {sets}."
        )
    if len(tests := results.rows("matrix_tests", observer=lead)):
        differ = tests[tests["p_holm"] < 0.05]
        points.append(
            f"The confusion matrices differ in {len(differ)} of {len(tests)} pairs of conditions"
            + (
                f": {listed((f'{r.a} against {r.b}' for r in differ.itertuples()), 4)}."
                if len(differ)
                else "."
            )
        )
    if len(j := results.rows("j_factors", observer=lead)) and j["j"].notna().any():
        points.append(
            f"The j-factor averaged {number(j['j'].mean(), 1)}; it would be "
            f"{j['words'].mean():.2g} if an item’s words were read independently."
        )
    yield Finding(f"The commonest confusions were {listed(named)}.", points)


def _groups(results: Results) -> Iterator[Finding]:
    if len(rows := results.rows("contrasts", observer=results.lead, family="groups")):
        headline = _headline(
            "a subject’s group", rows, lambda r: f"in {len(r)} of {len(rows)} comparisons", results
        )
        yield Finding(headline, _points(rows, results))
