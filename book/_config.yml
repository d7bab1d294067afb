title: memlab
author: the memlab authors
copyright: "2026"
only_build_toc_files: true

# The build adds the repository's address, from memlab/cli/notebooks.py.

execute:
  execute_notebooks: "off" # nbmake has run them: see scripts/build_book.py

parse:
  myst_enable_extensions: [colon_fence, dollarmath]

html:
  extra_footer: >-
    <p>Text and figures: <a href="https://creativecommons.org/licenses/by/4.0/">CC BY 4.0</a>.
    Code: MIT licence.</p>

sphinx:
  local_extensions:
    mathml: _ext
    listed_fields: _ext
    downloads: _ext
    going_further: _ext
    other_names: _ext
  config:
    # Jupyter Book's own list has sphinx_thebe, whose script comes twice in a page and so fails.
    extensions:
      - sphinx_togglebutton
      - sphinx_copybutton
      - myst_nb
      - jupyter_book
      - sphinx_comments
      - sphinx_external_toc
      - sphinx.ext.intersphinx
      - sphinx_design
      - sphinx_book_theme
      - sphinx.ext.autodoc
      - mathml
      - listed_fields
      - downloads
      - going_further
      - other_names
    autodoc_member_order: bysource
    autodoc_typehints: none
    default_role: code
    html_context:
      default_mode: auto
    html_math_renderer: mathml
    html_show_search_summary: false # it needs fetch, which a book in a folder may not use
    html_theme_options:
      navbar_persistent: []
    myst_heading_anchors: 2
    nb_merge_streams: true
    nb_output_stderr: remove
  recursive_update: true
