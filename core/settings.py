"""What every section of ``study.toml`` has in common."""

import inspect
import textwrap
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A table of ``study.toml``. Each field's docstring becomes its comment in the file."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        """Add the fields' docstrings to the class's own, which is all that `help` shows."""
        lines = [inspect.cleandoc(cls.__doc__ or ""), "", "Attributes", "----------"]
        for name, field in cls.model_fields.items():
            lines.append(f"{name} : {inspect.formatannotation(field.annotation)}")
            lines.append(textwrap.indent(field.description or "A table of its own.", "    "))
        cls.__doc__ = "\n".join(lines)

    def __repr_args__(self) -> Iterator[tuple[str | None, Any]]:
        """Keep the repr short, by leaving out the inner tables in which nothing was changed."""
        for name, value in super().__repr_args__():
            if not isinstance(value, Section) or value.model_dump(exclude_defaults=True):
                yield name, value
