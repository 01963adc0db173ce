"""A user's own model as an observer: loading it, giving it examples, and checking its answers."""

import copy
import linecache
import os
import reprlib
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import cycle
from pathlib import Path
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

from eigenlips import parallel
from eigenlips.conditions import Condition
from eigenlips.errors import InputError, failing_line
from eigenlips.recognition.observers.holdout import Choices, Fold, Question, hold_out
from eigenlips.recognition.observers.machines import Answers, Examination, by_training
from eigenlips.recognition.observers.training_items import ExampleSpec
from eigenlips.stimuli.videos import Stimulus
from eigenlips.vocabulary import Vocabulary

_MODULE = "eigenlips_user_model"


class ModelError(InputError):
    """A user's model failed, or gave an answer that cannot be scored."""


class UserModel:
    """Makes a user's model afresh for each fold, and reports its failures at the user's own line.

    Parameters
    ----------
    source : path, module, class, object or function
        A Python file that defines ``respond(stimulus, choices)``, and perhaps ``fit(examples)``.
        Or a class with those methods, an object, which is copied, or ``respond`` itself.

    Attributes
    ----------
    name : str
        The file's name without its suffix, or the class's.
    learns : bool
        Whether it has ``fit``.
    """

    def __init__(self, source: Any) -> None:
        if isinstance(source, ModuleType):
            source = source.__file__
        if isinstance(source, str | os.PathLike):
            source = Path(source)
            if not source.is_file():
                raise InputError(f"There is no file {source}. Give the path of a Python file.")
            self.name, self.file = source.stem, str(source.resolve())
        else:
            self.name = getattr(source, "__name__", type(source).__name__)
            if isinstance(source, FunctionType):
                source = SimpleNamespace(respond=source)
            code = getattr(getattr(source, "respond", None), "__code__", None)
            self.file = code.co_filename if code else self.name
        self.source = source
        model = self.new()
        if not callable(getattr(model, "respond", None)):
            raise ModelError(
                f"{self.file} has no respond(stimulus, choices). Define it, to return a word for "
                "each position."
            )
        self.learns = hasattr(model, "fit")

    def new(self) -> Any:
        """Return the model as it is before it has learned anything."""
        with self.running("being loaded"):
            if isinstance(self.source, type):
                return self.source()
            if not isinstance(self.source, Path):
                return copy.deepcopy(self.source)
            module = sys.modules[_MODULE] = ModuleType(_MODULE)  # dataclasses look there
            module.__file__ = self.file
            exec(compile(self.source.read_bytes(), self.file, "exec"), vars(module))
            return module

    @contextmanager
    def running(self, doing: str) -> Iterator[None]:
        """Let the model import files from its own folder, and explain whatever it raises."""
        folder = str(Path(self.file).parent)
        sys.path.append(folder)
        try:
            yield
        except (Exception, SystemExit) as error:
            cause = f"{type(error).__name__}: {error!s:.1000}".removesuffix(": ")
            fault = f"while {doing}, it raised {cause}"
            raise self.error(fault, failing_line(error, self.file)) from error
        finally:
            sys.path.remove(folder)

    def error(self, fault: str, line: int | None) -> ModelError:
        """Return the error for a `fault`, quoting a `line` of the model's file."""
        linecache.checkcache(self.file)
        lines = [f"{self.file}, line {line}: {fault}" if line else f"{self.file}: {fault}"]
        if quoted := linecache.getline(self.file, line or 0).strip():
            lines.append(f"    {quoted}")
        return ModelError("\n".join([*lines, "Mend it and run it again. Nothing was stored."]))


class _UserObserver:
    """Hands a model its examples and stimuli, and no word of where they came from."""

    def __init__(
        self, model: UserModel, read: Callable[[str], Stimulus], vocabulary: Vocabulary
    ) -> None:
        self.model, self.read, self.vocabulary = model, read, vocabulary
        self.own = model.new()

    def fit(self, specs: Sequence[ExampleSpec]) -> None:
        if self.model.learns:
            examples = [spec.render() for spec in specs]
            with self.model.running("learning"):
                self.own.fit(examples)

    def respond(self, stimulus: str, choices: Choices) -> list[str]:
        shown = self.read(stimulus)
        with self.model.running(f"answering {stimulus}"):
            answer = self.own.respond(shown, [list(words) for words in choices])
            given = _as_list(answer)  # a generator runs only now
        if fault := self._fault(given, choices):
            code = getattr(self.own.respond, "__code__", None)
            line = code.co_firstlineno if code and code.co_filename == self.model.file else None
            raise self.model.error(
                f"respond gave {reprlib.repr(answer)} for {stimulus}, but {fault}.", line
            )
        return [self.vocabulary.spell(word) for word in given or ()]

    def _fault(self, words: list[Any] | None, choices: Choices) -> str | None:
        if words is None or not all(isinstance(word, str) for word in words):
            return "an answer is a list of words, each a str"
        if self.vocabulary.open:
            return None
        if len(words) != len(choices):
            return f"an answer has one word for each of the {len(choices)} positions"
        for position, (word, allowed) in enumerate(zip(words, choices, strict=True)):
            if self.vocabulary.spell(word) not in allowed:
                listed = ", ".join(list(allowed)[:30]) + (", ..." if len(allowed) > 30 else "")
                return f"{str(word)!r} is not in choices[{position}]: {listed}"
        return None


def _as_list(answer: object) -> list[Any] | None:
    if isinstance(answer, str):
        return answer.split()
    return list(answer) if isinstance(answer, Iterable) else None


def answer_with_model(
    examination: Examination,
    read: Callable[[str], Stimulus],
    model: UserModel,
    vocabulary: Vocabulary,
    *,
    name: str,
    matched: bool,
) -> Answers:
    """Have a user's model answer every stimulus, in the presets' folds and after their examples.

    In a study with sound, the examples take its noises and levels in turn. The folds run one after
    another, since a model may keep its state, or its random numbers, where threads would share it.

    Parameters
    ----------
    examination : Examination
    read : callable
        Gives the `Stimulus` of a ``stim_file``.
    model : UserModel
    vocabulary : Vocabulary
        Spells its answers.
    name : str
        For its trials.
    matched : bool
        Whether it also answers, as ``NAME-matched``, after training on each stimulus's own look.

    Returns
    -------
    dict of str to dict
        For each machine's name, its words for each ``stim_file``.
    """
    folds = []
    origin: dict[Question, tuple[Condition, str]] = {}
    for number, look, questions in examination.trainings(matched):
        heard = [look.but(snr=sound.snr, noise=sound.noise) for sound in examination.sounds]
        items, renderer = examination.folds[number].train, examination.renderers[number]
        specs = [ExampleSpec(item, c, renderer) for item, c in zip(items, cycle(heard or [look]))]
        asked = [replace(question) for question in questions]
        folds.append(Fold(specs, asked))
        origin |= {question: (look, question.stimulus) for question in asked}
    observer = partial(_UserObserver, model, read, vocabulary)
    with parallel.workers(1):
        [said] = hold_out({name: observer}, folds, examination.answers.choices, title=name).values()
    return by_training(name, {origin[question]: words for question, words in said.items()}, matched)
