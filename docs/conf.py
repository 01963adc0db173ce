"""The manual as a site. From the top of the clone: ``sphinx-build -W docs build/manual``."""

import eigenlips
from eigenlips.settings import Section

project = "eigenlips"
release = eigenlips.__version__

extensions = [
    "myst_parser",
    "numpydoc",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx_click",
]
templates_path = ["_templates"]
exclude_patterns = ["_templates"]
highlight_language = "text"
smartquotes = False  # quoted settings are copied into study.toml
default_role = "py:obj"  # in a docstring, `name` links to that name's entry

myst_heading_anchors = 4  # so that page.md#heading works here as it does on GitHub

autodoc_typehints = "none"  # the docstrings give the types, with shapes
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
# autosummary does not see names that load lazily, so its template is given them.
autosummary_context = {
    "lazy_names": {
        f"eigenlips.{name}": getattr(getattr(eigenlips, name), "__all__", [])
        for name in eigenlips.__all__
    }
}
numpydoc_show_class_members = False

html_theme = "furo"
html_title = f"eigenlips {release}"
html_show_copyright = False
html_copy_source = False
html_show_search_summary = False  # it needs a server


def skip_generated_members(app, what, name, member, skip, options):
    """Leave out what pydantic and scikit-learn add to each of their subclasses."""
    generated = name.startswith("model_") or (name.startswith("set_") and name.endswith("_request"))
    return True if generated and what != "module" else None


def tidy_settings(app, what, name, member, options, lines):
    """List each setting once, and as plain text, since its docstring is written for study.toml."""
    if what == "class" and issubclass(member, Section) and "Attributes" in lines:
        del lines[lines.index("Attributes") :]
    elif what == "attribute":
        lines[:] = [line.replace("*", r"\*") for line in lines]


def escape_help(app, context, lines):
    """Keep a pattern such as anna/* as it is, since an option's help is written for a terminal."""
    lines[:] = [line.replace("*", r"\*") for line in lines]


def setup(app):
    app.connect("sphinx-click-process-options", escape_help)
    app.connect("autodoc-process-docstring", tidy_settings, priority=400)  # before numpydoc
    app.connect("autodoc-skip-member", skip_generated_members)
