"""How much was read, in plain sentences."""

from collections.abc import Iterator

from eigenlips.analysis.report.findings.claims import MOST_POINTS, Finding
from eigenlips.analysis.report.wording import capital, label, listed, percent, span, who
from eigenlips.analysis.results import Results
from eigenlips.analysis.trials.scored import ALL


def level(results: Results) -> Iterator[Finding]:
    """Yield the lead observer's accuracy on the originals, or else in the first condition.

    The best condition would not do: having been chosen for its score, it is likely to be too high.
    """
    rows = results.rows("accuracy", observer=results.lead).set_index("condition")
    condition = "original" if "original" in rows.index else rows.index[0]
    row = rows.loc[condition]
    where = "the original clips" if condition == "original" else condition
    observer = capital(who(results.lead))
    if results.lead in results.scores.panels and row["subjects"] == 1:
        observer += " (one subject)"
    finding = Finding(
        f"{observer} got {percent(row['accuracy'])} of the {results.unit} right in {where} "
        f"(95% CI {span(row['ci_low'], row['ci_high'], 100, 1)})."
    )

    if row["chance"] > 0:
        finding.add(f"Guessing gets {percent(row['chance'])}.")
    accuracy = rows["accuracy"]
    if accuracy.nunique() > 1:
        finding.add(
            f"Over the {len(rows)} conditions, the measured scores ran from "
            f"{percent(accuracy.min())} ({accuracy.idxmin()}) to {percent(accuracy.max())} "
            f"({accuracy.idxmax()})."
        )
    if row["words"] > row["trials"]:
        finding.add(
            f"Every word was right in {percent(row['whole'])} of the trials of {where} "
            f"(95% CI {span(row['whole_ci_low'], row['whole_ci_high'], 100, 1)})."
        )
    everyone = results.rows("accuracy", condition=condition).set_index("observer")["accuracy"]
    if len(others := everyone.drop(results.lead)):
        scores = (f"{label(name)} {percent(score)}" for name, score in others.items())
        finding.add(f"In {where}, the others got: {listed(scores)}.")
    yield finding


def by_part(results: Results) -> Iterator[Finding]:
    """Yield the lead observer's accuracy in each slot and for each talker, which is not tested."""
    for part in ("slot", "talker"):
        rows = results.rows(f"accuracy_by_{part}", observer=results.lead, condition=ALL)
        if len(rows) < 2:
            continue
        finding = Finding(
            f"Over all conditions, the measured scores by {part} ran from "
            f"{percent(rows['accuracy'].min())} to {percent(rows['accuracy'].max())}."
        )
        for row in rows.to_dict("records") if len(rows) <= MOST_POINTS else ():
            chance = f"; guessing gets {percent(row['chance'])}" if row.get("chance") else ""
            interval = span(row["ci_low"], row["ci_high"], 100, 1)
            finding.add(f"{row[part]}: {percent(row['accuracy'])} (95% CI {interval}{chance}).")
        yield finding
