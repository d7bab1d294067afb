"""Mistakes that a user can put right. The command line prints these without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class MemlabError(Exception):
    """The base of memlab's own errors."""


class SettingsError(MemlabError, ValueError):
    """A setting is outside what is allowed."""


class RunError(MemlabError):
    """A saved run is missing, damaged or in the way."""


class MemlabWarning(UserWarning):
    """Something went wrong, and the work has carried on."""


def in_brief(value: object) -> str:
    """A value for a message of one line: a long one, such as a network's weights, by its type."""
    text = repr(value)
    return text if len(text) <= 300 and "\n" not in text else f"a {type(value).__name__}"


def suggestion(typed: object, names: Iterable[str]) -> str:
    """The end of a refusal, if what was typed is near one of the right names."""
    nearest = get_close_matches(typed, list(names), 1) if isinstance(typed, str) else []
    return "".join(f". Did you mean {name}?" for name in nearest)
