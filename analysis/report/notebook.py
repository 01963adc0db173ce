"""How results show themselves in a notebook."""

from html import escape

from eigenlips.analysis.report.findings import findings
from eigenlips.analysis.report.wording import label, percent
from eigenlips.analysis.results import Results

_MOST_ROWS = 20


def summary_html(results: Results) -> str:
    """Return the findings' headlines, the accuracies and the notes.

    Parameters
    ----------
    results : Results

    Returns
    -------
    str
        HTML, in which users' text is escaped.
    """
    table = ""
    if len(rows := results.rows("accuracy")):
        accuracy = rows.pivot_table("accuracy", "condition", "observer", sort=False)
        table = accuracy.map(percent).rename(columns=label).to_html(max_rows=_MOST_ROWS)
    headlines = "".join(
        f"<li><b>{escape(finding.question)}</b> {escape(finding.headline)}</li>"
        for finding in findings(results)
    )
    notes = "".join(f"<li>{escape(note)}</li>" for note in results.notes)
    return (
        f"<p><b>{escape(repr(results).strip('<>'))}</b></p><ol>{headlines}</ol>{table}"
        f"<ul>{notes}</ul><p>Tables: {', '.join(results.tables)}.</p>"
    )
