"""An exam and its marking scheme, with numbers drawn from a seed. See README.md in this folder."""

from exam.pages import label, paper, scheme

__all__ = ["label", "paper", "scheme"]
