"""Sphinx's settings for the book. Nothing here may make a page ask another host for a file."""

from importlib.resources import files
from typing import Any

from docutils import nodes
from latex2mathml.converter import convert
from sphinx.application import Sphinx

project = html_title = "gptraj_nb"
extensions = ["myst_nb"]
nb_execution_mode = "off"
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
highlight_language = "text"

html_theme = "sphinx_book_theme"
html_theme_options = {
    "use_download_button": False,
    "footer_content_items": [],
    "navbar_persistent": [],
}
html_context = {"default_mode": "light"}
html_static_path = ["static", str(files("plotly") / "package_data" / "plotly.min.js")]
html_css_files = ["book.css"]
html_copy_source = False
# The summaries are fetched, which a page opened from disk may not do.
html_show_search_summary = False
html_math_renderer = "mathml"


def write_mathml(writer: Any, node: nodes.Element) -> None:
    """Browsers typeset MathML themselves, so the maths needs no script."""
    display = "block" if isinstance(node, nodes.math_block) else "inline"
    writer.body.append(convert(node.astext(), display=display))
    raise nodes.SkipNode


def add_scripts(app: Sphinx, page: str, *_: Any) -> None:
    if page.startswith("notebooks/"):
        for script in ("plotly.min.js", "frames.js"):
            app.add_js_file(script, loading_method="defer")


def setup(app: Sphinx) -> None:
    app.add_html_math_renderer("mathml", (write_mathml, None), (write_mathml, None))
    app.connect("html-page-context", add_scripts)
