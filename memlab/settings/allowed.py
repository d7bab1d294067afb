"""What a setting may be. Each kind describes itself, reads text, and checks a value."""

import ast
import math
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

from memlab.errors import SettingsError, in_brief, suggestion


class Allowed:
    def accept(self, value: Any) -> Any:
        """The value in its standard form, or None if it is not allowed."""
        raise NotImplementedError

    def read(self, text: str) -> Any:
        """A value typed on the command line. Unreadable text stays text, for `check` to refuse."""
        return text

    def check(self, name: str, value: Any) -> Any:
        accepted = self.accept(_plain(value))
        if accepted is None:
            raise SettingsError(f"{name} must be {self}; got {in_brief(value)}{self.hint(value)}")
        return accepted

    def hint(self, refused: Any) -> str:
        return ""


def _plain(value: Any) -> Any:
    """NumPy's and JAX's scalars and arrays, as Python's own numbers and lists."""
    return value.tolist() if hasattr(value, "tolist") and not isinstance(value, type) else value


@dataclass(frozen=True)
class Number(Allowed):
    low: float
    high: float

    def __str__(self) -> str:
        return f"a number from {self.low:g} to {self.high:g}, with a point for decimals"

    def accept(self, value: Any) -> Any:
        is_number = isinstance(value, Real) and not isinstance(value, bool)
        return float(value) if is_number and self.low <= value <= self.high else None

    @staticmethod
    def read(text: str) -> Any:
        try:
            number = float(text)
        except ValueError:
            return text
        return int(number) if number.is_integer() and abs(number) < 1e15 else number


class Whole(Number):
    def __str__(self) -> str:
        return f"a whole number from {self.low} to {self.high}"

    def accept(self, value: Any) -> Any:
        number = super().accept(value)
        return int(number) if number is not None and number.is_integer() else None


@dataclass(frozen=True)
class OneOf(Allowed):
    names: tuple[str, ...]

    def __str__(self) -> str:
        return f"one of {', '.join(self.names)}"

    def accept(self, value: Any) -> Any:
        return value if isinstance(value, str) and value in self.names else None

    def hint(self, refused: Any) -> str:
        return suggestion(refused, self.names)


class Name(Allowed):
    def __str__(self) -> str:
        return "a name"

    def accept(self, value: Any) -> Any:
        return value if isinstance(value, str) else None


class Switch(Allowed):
    def __str__(self) -> str:
        return "True or False"

    def read(self, text: str) -> Any:
        return {"true": True, "false": False}.get(text.lower(), text)

    def accept(self, value: Any) -> Any:
        return value if isinstance(value, bool) else None


@dataclass(frozen=True)
class Several(Allowed):
    each: Number
    fewest: int
    most: int

    def __str__(self) -> str:
        return f"{self.fewest} to {self.most} values, each {self.each}"

    def accept(self, value: Any) -> Any:
        if not isinstance(value, tuple | list) or not self.fewest <= len(value) <= self.most:
            return None
        values = tuple(self.each.accept(_plain(one)) for one in value)
        return None if None in values else values

    def read(self, text: str) -> Any:
        return self.each.read(text)


@dataclass(frozen=True)
class Pairs(Allowed):
    """Given as a dictionary, and kept as sorted pairs, which can be hashed."""

    example: str = "gravity=5,length=1"

    def __str__(self) -> str:
        return f"a dictionary of names and numbers (on the command line, {self.example})"

    def accept(self, value: Any) -> Any:
        try:
            pairs = sorted((name, self._frozen(x)) for name, x in dict(value).items())
        except (TypeError, ValueError):
            return None
        return tuple(pairs) if all(isinstance(name, str) for name, _ in pairs) else None

    def _frozen(self, value: Any) -> Any:
        if isinstance(value := _plain(value), tuple | list):
            return tuple(map(self._frozen, value))
        if not math.isfinite(value):
            raise ValueError(value)
        return value

    def read(self, text: str) -> Any:
        def value(node: ast.expr) -> Any:
            return Switch().read(node.id) if isinstance(node, ast.Name) else ast.literal_eval(node)

        try:
            call: Any = ast.parse(f"f({text})", mode="eval").body
            return text if call.args else {x.arg: value(x.value) for x in call.keywords}
        except (SyntaxError, ValueError, AttributeError):
            return text


class _Preset:
    def __repr__(self) -> str:
        return "<the preset's>"


PRESET = _Preset()  # a default. Giving None for such a setting leaves it out


class Setting(NamedTuple):
    default: Any
    allowed: Allowed
    meaning: str

    def checked(self, name: str, value: Any) -> Any:
        return None if value is None is self.default else self.allowed.check(name, value)


def setting(default: Any, allowed: Allowed, meaning: str) -> Any:
    """Declare one. To a type checker it is the value that an instance will have."""
    return Setting(default, allowed, meaning)
