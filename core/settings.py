"""What every section of ``study.toml`` has in common."""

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
