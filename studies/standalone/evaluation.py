"""``eigenlips evaluate``: Lucey's Table 1 and Figures 2 and 3, on any labelled recordings."""

from pathlib import Path
from tempfile import TemporaryDirectory

from eigenlips.arguments import as_path
from eigenlips.errors import InputError
from eigenlips.recognition.lucey.evaluation import Evaluation, compare_features
from eigenlips.recognition.lucey.protocols import LEAVE_ONE_OUT, choose_protocols
from eigenlips.recognition.lucey.report import FILE_NAMES, write_figures, write_tables
from eigenlips.recognition.settings import Preset
from eigenlips.storage.files import StrPath
from eigenlips.storage.outputs import deliver
from eigenlips.study.destinations import check_destination
from eigenlips.study.folder import study_at
from eigenlips.study.standalone.examples import load_examples
from eigenlips.study.standalone.words import WordsOption

_KIND = "evaluation"


def evaluate(
    recordings: StrPath,
    output: StrPath,
    *,
    words: WordsOption = None,
    n_folds: int = 5,
    tracker: Preset = "best",
    seed: int = 1,
) -> Evaluation:
    """Compare Lucey's eight feature sets, and write the tables and figures.

    Each word is named from its own frames, with its times given and no grammar.

    Parameters
    ----------
    recordings : Study, str or path
        A labelled video, a folder of them, or a study.
    output : str or path
        The folder for the results. Clips and contours are kept in its ``cache``, or in the study,
        for the next run.
    words : str or sequence of str, optional
        ``"digits"``, ``"all"`` or a list. By default, a study's vocabulary or else the digits.
    n_folds : int
        Of the cross-validation on all the tokens.
    tracker : {"best", "lucey"}
        The lip tracker.
    seed : int
        Draws the paper's 19 tokens of each word, and the folds.

    Returns
    -------
    Evaluation
        Its ``table1`` has the paper's rows under the paper's protocol.

    Examples
    --------
    >>> evaluate("demo", "lucey", words=["one", "two"], n_folds=2)
    <Evaluation: 2 words of a synthetic talker; leave-one-out, 2-fold>
    """
    output = as_path("output", output)
    if n_folds < 2:
        raise InputError(f"n_folds must be 2 or more, but is {n_folds}.")
    check_destination(output, study_at(recordings))
    tokens, notes = load_examples(recordings, output / "cache", words=words, tracker=tracker)
    synthetic = any(token.clip.synthetic for token in tokens.values())
    protocols = choose_protocols(list(tokens), n_folds, seed=seed, notes=notes)
    result = compare_features(protocols, notes, synthetic=synthetic)
    with TemporaryDirectory(prefix="eigenlips-") as scratch:
        staged = Path(scratch)
        write_figures(staged, result, protocols[LEAVE_ONE_OUT][0], tokens)
        source = Path(recordings).resolve().name
        write_tables(staged, result, source=source, tracker=tracker, seed=seed)
        overwrite = _is_unindexed_evaluation(output)
        deliver(staged, output, _KIND, names=FILE_NAMES, last="table1.csv", overwrite=overwrite)
    return result


def _is_unindexed_evaluation(folder: Path) -> bool:
    """Whether the folder holds earlier results, stored or copied without their hidden index."""
    page = folder / "evaluation.html"
    if (folder / f".eigenlips-{_KIND}.json").exists() or not page.is_file():
        return False
    return b"Lucey, Sridharan and Chandran" in page.read_bytes()
