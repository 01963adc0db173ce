"""Self-contained HTML pages."""

import base64
from functools import cache
from pathlib import Path

import jinja2

from eigenlips.storage.files import write_text


def render_page(package: str, template: str, /, **values: object) -> str:
    """Render `template` from `package`'s ``templates`` folder, which may extend ``page.html``.

    ``parts.html`` has the macros for tables and figures, and ``page.css`` the classes. Every
    value is escaped, and the page's content policy lets it load nothing from outside.
    """
    return _environment(package).get_template(template).render(values)


@cache
def _environment(package: str) -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.ChoiceLoader(
            [jinja2.PackageLoader(name) for name in (package, "eigenlips.presentation")]
        ),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # few pages are rendered, so that would cost more than it saves
    )


def write_page(path: Path, package: str, template: str, /, **values: object) -> None:
    """Write the page that `render_page` gives."""
    write_text(path, render_page(package, template, **values))


def data_uri(content: bytes, media_type: str) -> str:
    """Return an address that holds `content` itself."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def figure_uri(stem: Path) -> str:
    """Return an address that holds the SVG of the figure that was saved under `stem`."""
    return data_uri(Path(f"{stem}.svg").read_bytes(), "image/svg+xml")
