"""Builds the site, from the repository's root so that the pages' own links hold: sphinx-build -W -c docs . site"""

import re
from pathlib import Path

project = "tauberian"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx_external_toc"]
include_patterns = ["README.md", "docs/*.md", "notebooks/*.ipynb"]
external_toc_path = "docs/contents.yml"
html_theme = "sphinx_rtd_theme"
html_title = project
html_show_copyright = False

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
nb_execution_mode = "off"  # the notebooks are stored with their outputs, and .ci/examples.py runs them

default_role = "code"
autodoc_typehints = "none"
autodoc_default_options = {"members": True, "inherited-members": "object, BaseException, Mapping, tuple"}


def keep_symbols(app, what, name, item, options, lines):
    """Docstrings write w* and |K| as mathematics, which reStructuredText would read as markup."""
    in_example = False
    for place, line in enumerate(lines):
        in_example = line.lstrip().startswith(">>>") or (in_example and bool(line))
        if not in_example:
            lines[place] = re.sub(r"(`[^`]*`)|([*|_])", lambda found: found[1] or "\\" + found[2], line)


RECORDED = set(re.findall(r"\.(\w+)", (Path(__file__).parents[1] / "tests" / "interface.txt").read_text("utf-8")))


def skip_unrecorded(app, what, name, item, skip, options):
    return skip or name not in RECORDED


def setup(app):
    app.connect("autodoc-process-docstring", keep_symbols)
    app.connect("autodoc-skip-member", skip_unrecorded)
