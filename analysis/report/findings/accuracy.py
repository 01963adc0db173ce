"""How much was read, in plain sentences."""

from collections.abc import Iterator

from eigenlips.analysis.report import wording as w
from eigenlips.analysis.report.findings.claims import MOST_POINTS, Finding
from eigenlips.analysis.report.names import Names
from eigenlips.analysis.results import Results
from eigenlips.analysis.trials.scored import ALL


def level(results: Results, names: Names) -> Iterator[Finding]:
    """Yield the lead observer's accuracy on the originals, or else in the first condition.

    The best condition would not do: having been chosen for its score, it is likely to be too high.
    """
    rows = results.rows("accuracy", observer=results.lead).set_index("condition")
    condition = "original" if "original" in rows.index else rows.index[0]
    row = rows.loc[condition]
    where = f" with {names.quoted(condition)}" if len(names.conditions) > 1 else ""
    observer = w.capital(w.who(results.lead))
    if results.lead in results.scores.panels and row["subjects"] == 1:
        observer += " (one subject)"
    finding = Finding(
        f"{observer} got {w.percent(row['accuracy'])} of the {results.unit} right{where} "
        f"({w.interval(row['ci_low'], row['ci_high'], 100, 1)})."
    )

    if row["chance"] > 0:
        finding.add(f"Guessing gets {w.percent(row['chance'])}.")
    if extremes := lowest_and_highest(results, names):
        finding.add(extremes)
    if row["words"] > row["trials"]:
        finding.add(
            f"Every word was right in {w.percent(row['whole'])} of the trials{where} "
            f"({w.interval(row['whole_ci_low'], row['whole_ci_high'], 100, 1)})."
        )
    everyone = results.rows("accuracy", condition=condition).set_index("observer")["accuracy"]
    if len(others := everyone.drop(results.lead)):
        scores = (f"{w.label(name)} {w.percent(score)}" for name, score in others.items())
        finding.add(f"The other observers’ scores{where} were: {w.listed(scores)}.")
    yield finding.answering(f"How many of the {results.unit} were right?", "accuracy")


def lowest_and_highest(results: Results, names: Names) -> str:
    """Name the conditions in which the lead observer's scores were furthest apart, if any."""
    accuracy = results.rows("accuracy", observer=results.lead).set_index("condition")["accuracy"]
    if accuracy.nunique() < 2:
        return ""
    lowest, highest = (names.quoted(str(name)) for name in (accuracy.idxmin(), accuracy.idxmax()))
    return (
        f"The lowest score measured was {w.percent(accuracy.min())}, with {lowest}, and the "
        f"highest {w.percent(accuracy.max())}, with {highest}."
    )


def by_part(results: Results) -> Iterator[Finding]:
    """Yield the lead observer's accuracy in each slot and for each talker, which is not tested."""
    for part in ("slot", "talker"):
        rows = results.rows(f"accuracy_by_{part}", observer=results.lead, condition=ALL)
        if len(rows) < 2:
            continue
        scores = (f"{row[part]} {w.percent(row['accuracy'])}" for _, row in rows.iterrows())
        finding = Finding(
            f"Over all conditions, the measured scores by {part} were: {w.listed(scores, 6)}."
        )
        if part == "talker":
            finding.headline += " The tests hold for these talkers, not for talkers in general."
        for row in rows.head(MOST_POINTS).to_dict("records"):
            chance = f"; guessing gets {w.percent(row['chance'])}" if row.get("chance") else ""
            interval = w.interval(row["ci_low"], row["ci_high"], 100, 1)
            finding.add(f"{row[part]}: {w.percent(row['accuracy'])} ({interval}{chance}).")
        yield finding.answering("How well was each slot read?") if part == "slot" else finding
