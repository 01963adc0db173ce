"""Writing ``study.toml``, with each setting's description as its comment."""

import inspect
import textwrap
from collections.abc import Collection, Iterator
from typing import Any

import tomli_w

from eigenlips.settings import Section


def settings_text(settings: Section, omit: Collection[str] = ()) -> str:
    """Return commented TOML for `settings`, without the dotted keys and tables in `omit`."""
    return "\n".join(_table(settings, "", omit)).strip() + "\n"


def _table(section: Section, name: str, omit: Collection[str]) -> Iterator[str]:
    if name:
        yield from ("", "", f"[{name}]")
    description, _, _ = (inspect.getdoc(section) or "").partition("\n\nAttributes\n")
    yield _comment(description)
    values = section.model_dump(mode="json")
    tables: list[str] = []
    for key, field in type(section).model_fields.items():
        value, path = getattr(section, key), f"{name}.{key}" if name else key
        comment = _comment(field.description or "")
        if path in omit:
            continue
        if isinstance(value, Section):
            tables += _table(value, path, omit)
        elif value and isinstance(value, tuple) and isinstance(value[0], Section):
            tables += ["", comment]
            for number, row in enumerate(values[key]):
                tables += [f"\n[[{path}]]" if number else f"[[{path}]]", *_pairs(row)]
        elif value and isinstance(value, dict):
            tables += ["", comment, f"[{path}]", *_pairs(values[key])]
        elif values.get(key) in (None, {}) or (values[key] == [] and field.examples):
            # An empty table is left out, so that it can be written further down the file.
            example = field.examples[0] if field.examples else {}
            yield from ("", comment, f"# {key} = {_value(example)}")
        else:
            yield from ("", comment, f"{key} = {_value(values[key])}")
    yield from tables


def _pairs(table: dict[str, Any]) -> list[str]:
    given = {key: value for key, value in table.items() if value not in (None, [])}
    return [tomli_w.dumps({key: 0}).removesuffix("0\n") + _value(v) for key, v in given.items()]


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
        return "{" + ", ".join(_pairs(value)) + "}"
    return tomli_w.dumps({"v": value}).removeprefix("v = ").rstrip("\n")
