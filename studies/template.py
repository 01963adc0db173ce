"""Writing ``study.toml``, with each setting's description as its comment."""

import inspect
import textwrap
from collections.abc import Iterator
from typing import Any

import tomli_w

from eigenlips.settings import Section


def settings_text(settings: Section) -> str:
    """Return commented TOML that reads back as `settings`."""
    return "\n".join(_table(settings, "")).lstrip() + "\n"


def _table(section: Section, name: str) -> Iterator[str]:
    if name:
        yield from ("", "", f"[{name}]")
    description, _, _ = (inspect.getdoc(section) or "").partition("\n\nAttributes\n")
    yield _comment(description)
    values = section.model_dump(mode="json")
    tables = []
    for key, field in type(section).model_fields.items():
        if isinstance(getattr(section, key), Section):
            tables.append(key)
            continue
        yield from ("", _comment(field.description or ""))
        # An empty table is left out, so that it can be written further down the file.
        if values.get(key) not in (None, {}) and not (values[key] == [] and field.examples):
            yield f"{key} = {_value(values[key])}"
        else:
            yield f"# {key} = {_value(field.examples[0] if field.examples else {})}"
    for key in tables:
        yield from _table(getattr(section, key), f"{name}.{key}" if name else key)


def _comment(text: str) -> str:
    return textwrap.fill(
        " ".join(text.split()),
        96,
        initial_indent="# ",
        subsequent_indent="# ",
        break_on_hyphens=False,
    )


def _value(value: Any) -> str:
    """Spell a value on one line, where tomli-w would spread it over many."""
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_value, value)) + "]"
    if isinstance(value, dict):
        pairs = (f"{_value(key)} = {_value(v)}" for key, v in value.items() if v not in (None, []))
        return "{" + ", ".join(pairs) + "}"
    return tomli_w.dumps({"v": value}).removeprefix("v = ").rstrip("\n")
