"""Every public name has a numpydoc docstring that agrees with its code."""

import dataclasses
import importlib
import inspect
import pydoc
import re
from pathlib import Path
from typing import Protocol

import pytest
from numpydoc.docscrape import NumpyDocString

from eigenlips.settings import Section

API = Path(__file__).parents[1] / "docs" / "reference" / "api.rst"
MODULES = re.findall(r"^   (eigenlips\.[\w.]+)$", API.read_text(encoding="utf-8"), re.M)


def public_members(module):
    """A layer's lazy names, or whatever a plain module defines."""
    for name in getattr(module, "__all__", None) or vars(module):
        member = getattr(module, name)
        own = hasattr(module, "__all__") or getattr(member, "__module__", "") == module.__name__
        if own and callable(member) and not name.startswith("_"):
            yield name, member


def public_methods(cls):
    for name, member in list(vars(cls).items()):
        if name.startswith("_"):
            continue
        function = getattr(member, "__func__", member)
        ours = getattr(function, "__module__", "").startswith("eigenlips")
        if inspect.isfunction(function) and ours:
            yield name, function


def public_names():
    for module in map(importlib.import_module, MODULES):
        for name, member in public_members(module):
            yield f"{module.__name__}.{name}", member
            if inspect.isclass(member):
                for method, function in public_methods(member):
                    yield f"{module.__name__}.{name}.{method}", function


def documented(member, section):
    entries = NumpyDocString(inspect.cleandoc(member.__doc__))[section]
    names = (name for entry in entries for name in (entry.name or entry.type).split(","))
    return [name.strip().lstrip("\\*") for name in names]


def parameters(function):
    return [name for name in inspect.signature(function).parameters if name not in ("self", "cls")]


PUBLIC = dict(public_names())
CLASSES = [name for name in PUBLIC if inspect.isclass(PUBLIC[name])]
FUNCTIONS = [name for name in PUBLIC if name not in CLASSES]


def test_the_reference_has_every_layer():
    layers = {stub.parent.name for stub in API.parents[2].glob("*/__init__.pyi")} - {"core"}
    assert {f"eigenlips.{layer}".replace("studies", "study") for layer in layers} <= set(MODULES)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_documents_its_parameters_and_its_result(name):
    function = PUBLIC[name]
    assert function.__doc__
    assert documented(function, "Parameters") == parameters(function)
    is_context = hasattr(function, "__wrapped__") and inspect.isgeneratorfunction(
        function.__wrapped__
    )
    if inspect.signature(function).return_annotation not in (None, "None") and not is_context:
        assert documented(function, "Returns") or documented(function, "Yields")


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_documents_its_fields_or_its_parameters(name):
    cls = PUBLIC[name]
    assert cls.__doc__
    if issubclass(cls, Section):
        shown = " ".join(pydoc.plain(pydoc.render_doc(cls)).replace("|", " ").split())
        for setting, field in cls.model_fields.items():
            is_table = inspect.isclass(field.annotation) and issubclass(field.annotation, Section)
            assert is_table or " ".join(field.description.replace("|", " ").split()) in shown, (
                setting
            )
    elif dataclasses.is_dataclass(cls):
        fields = {field.name for field in dataclasses.fields(cls) if not field.name.startswith("_")}
        assert fields <= {*documented(cls, "Attributes"), *documented(cls, "Parameters")}
    elif "__init__" in vars(cls) and Protocol not in cls.__bases__:
        assert documented(cls, "Parameters") == parameters(cls.__init__)
