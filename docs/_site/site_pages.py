"""Add to the pages what only the site needs, so that their Markdown stays plain."""

import shutil
from pathlib import Path

from pygments.lexers import TextLexer
from sphinx.application import Sphinx


def setup(app: Sphinx) -> None:
    """Register the extension."""
    app.add_config_value("navigation", {}, "env")
    app.add_lexer("csv", TextLexer)
    app.connect("source-read", _adapt)
    app.connect("build-finished", _write_index)


def _adapt(app: Sphinx, page: str, source: list[str]) -> None:
    if page == app.config.root_doc:
        for caption, pages in app.config.navigation.items():
            entries = "\n".join(pages)
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{entries}\n```\n"
    if app.env.doc2path(page).suffix == ".py":
        source[0] = f"# `{page}.py`\n\n````python\n{source[0]}````\n"
    if page.startswith(("examples/", "skarg/", "training_data/")):
        # Links lead to these, and the side bar does not.
        source[0] = f"---\norphan: true\n---\n{source[0]}"


def _write_index(app: Sphinx, error: Exception | None) -> None:
    if error is None and app.builder.name == "html":
        site = Path(app.outdir)
        shutil.copyfile(site / f"{app.config.root_doc}.html", site / "index.html")
