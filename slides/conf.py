"""Sphinx's settings for the decks, which sphinx-revealjs turns into reveal.js pages."""

import sys
from pathlib import Path

HERE = Path(__file__).parent
sys.path += [str(HERE / "_ext"), str(HERE.parent / "book" / "_ext")]

project = "memlab"
root_doc = min(path.stem for path in HERE.glob("*.md"))
extensions = ["myst_parser", "sphinx_revealjs", "mathml", "from_book", "slide_layout"]
myst_enable_extensions = ["colon_fence", "dollarmath"]
html_math_renderer = "mathml"
html_sourcelink_suffix = ""

revealjs_style_theme = "slides.css"
revealjs_static_path = ["_static"]
revealjs_script_files = ["lecture.js"]
revealjs_script_plugins = [{"src": "revealjs/plugin/notes/notes.js", "name": "RevealNotes"}]
revealjs_script_conf = """{
  width: 960, height: 540, margin: 0.04, center: false, transition: "none",
  hash: true, slideNumber: "c/t", controls: false, viewDistance: 2,
  pdfMaxPagesPerSlide: 1, scrollActivationWidth: null
}"""
