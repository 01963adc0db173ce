"""The hold-out driver: each stimulus is answered by an observer that never saw its utterances."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from eigenlips import parallel
from eigenlips.errors import InputError

Choices = Sequence[Collection[str]]
"""The response set: the words that are allowed at each position."""


class Observer(Protocol):
    """Anything that answers a stimulus from a response set. It needs no base class.

    If it has a method ``fit(examples)``, that is called first, with a list of labelled examples.
    """

    def respond(self, stimulus: Any, choices: Choices) -> Any:
        """Answer one stimulus.

        Parameters
        ----------
        stimulus : object
            What is shown. In a study, it has ``frames``, ``fps``, ``sound`` and ``sample_rate``.
        choices : sequence of collections of str
            The words that are allowed at each position.

        Returns
        -------
        object
            In a study, a word for each position.
        """


class BatchObserver(Protocol):
    """An `Observer` that is faster when it is given all of a fold's stimuli at once."""

    def respond_all(self, stimuli: Sequence[Any], choices: Choices) -> Sequence[Any]:
        """Return what `Observer.respond` would for each of the `stimuli`."""


NewObserver = Callable[[], Observer | BatchObserver]
"""Makes an observer that has learned nothing yet. A class will do."""


class FromUtterances(Protocol):
    """An example or a question, which knows what recorded speech it was made from."""

    @property
    def utterances(self) -> frozenset[str]:
        """The names of the utterances."""


@dataclass(frozen=True, eq=False)
class Question:
    """A stimulus to be answered, with what is kept from the observer about its origin.

    Attributes
    ----------
    stimulus : object
        All that the observer is given.
    utterances : frozenset of str
        The names of the utterances that it was made from.
    talker : str
        Who said them.
    """

    stimulus: Any
    utterances: frozenset[str]
    talker: str = ""

    def __repr__(self) -> str:
        return f"<Question: from {', '.join(sorted(self.utterances))}>"


Train = TypeVar("Train", bound=FromUtterances)
Test = TypeVar("Test", bound=FromUtterances)


class Fold(NamedTuple, Generic[Train, Test]):
    """What an observer learns from, and what it then answers.

    Attributes
    ----------
    train : sequence
        Labelled examples. Each names its ``utterances``.
    test : sequence
        What is held out. For `hold_out`, each is a `Question`.
    """

    train: Sequence[Train]
    test: Sequence[Test]

    def __repr__(self) -> str:
        return f"<Fold: {len(self.train)} to train on, {len(self.test)} to test>"


def make_fold(examples: Iterable[Train], test: Sequence[Test]) -> Fold[Train, Test]:
    """Set a test set apart from every example that shares an utterance with it.

    Parameters
    ----------
    examples : iterable
        All that could be trained on. Each names its ``utterances``.
    test : sequence
        What is to be held out. Each names its ``utterances``.

    Returns
    -------
    Fold
    """
    held_out = _utterances(test)
    return Fold([example for example in examples if held_out.isdisjoint(example.utterances)], test)


def hold_out(
    observers: Mapping[str, NewObserver],
    folds: Sequence[Fold[Any, Question]],
    choices: Choices,
    *,
    title: str | None = None,
    threads: bool = True,
) -> dict[str, dict[Question, Any]]:
    """Have observers learn and answer in every fold, in parallel.

    Each fold gets new observers. They are given its examples, then each question's stimulus and
    the `choices`, and nothing else.

    Parameters
    ----------
    observers : mapping of str to callable
        For each name, what makes an `Observer`, such as its class.
    folds : sequence of Fold
        As `make_fold` gives them.
    choices : sequence of collections of str
        The words that are allowed at each position.
    title : str, optional
        For a progress bar.
    threads : bool, default True
        If False, the folds run in processes. Those take seconds to start, and are sent a copy of
        each fold, but they keep every core busy even with code in pure Python.

    Returns
    -------
    dict of str to dict
        For each observer's name, its answer to each `Question`, in the order of the folds.

    Raises
    ------
    InputError
        If a fold would train on an utterance that it tests.

    Examples
    --------
    >>> from eigenlips.corpus import Word
    >>> from eigenlips.recognition import Take
    >>> class Parrot:
    ...     def fit(self, examples):
    ...         self.word = examples[0].words[0].text
    ...     def respond(self, stimulus, choices):
    ...         return [self.word]
    >>> frames = np.zeros((10, 24, 32), np.uint8)
    >>> examples = [
    ...     Take(frames, 25, (Word(word, 0, 0.4),), utterances=frozenset([name]))
    ...     for name, word in [("a", "yes"), ("b", "no")]
    ... ]
    >>> question = Question(Take(frames, 25), frozenset(["a"]))
    >>> hold_out({"parrot": Parrot}, [make_fold(examples, [question])], [["yes", "no"]])
    {'parrot': {<Question: from a>: ['no']}}
    """
    runs = list(product(observers, folds))
    jobs = [(observers[name], fold) for name, fold in runs]
    done = parallel.each(partial(_learn_and_answer, choices), jobs, title=title, threads=threads)
    answers: dict[str, dict[Question, Any]] = {name: {} for name in observers}
    for (name, fold), given in zip(runs, done, strict=True):
        answers[name].update(zip(fold.test, given, strict=True))
    return answers


def _learn_and_answer(
    choices: Choices, job: tuple[NewObserver, Fold[Any, Question]]
) -> Sequence[Any]:
    new_observer, fold = job
    observer = new_observer()
    if hasattr(observer, "fit"):
        examples = list(fold.train)
        if shared := _utterances(examples) & _utterances(fold.test):
            raise InputError(
                f"A fold would train on {min(shared)}, which it also tests. Make it with make_fold."
            )
        observer.fit(examples)
    stimuli = [question.stimulus for question in fold.test]
    if hasattr(observer, "respond_all"):
        return list(observer.respond_all(stimuli, choices))
    return [observer.respond(stimulus, choices) for stimulus in stimuli]


def _utterances(things: Iterable[FromUtterances]) -> set[str]:
    return {name for thing in things for name in thing.utterances}
