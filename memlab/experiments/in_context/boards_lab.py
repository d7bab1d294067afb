"""The book's game and lineage, with a kernel behind them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from memlab import studies
from memlab.envs.sequence import MemorySequence
from memlab.errors import SettingsError
from memlab.experiments.in_context import InContext, InContextResult
from memlab.experiments.in_context.boards import deal, steps_of
from memlab.experiments.in_context.lab import ORACLE_PROBS
from memlab.experiments.in_context.record import lineage_of, record_lineage
from memlab.labs import Lab
from memlab.labs.controls import Control, menu
from memlab.plots.episodes import scene_of
from memlab.settings.allowed import OneOf, Whole


class PlayLab(Lab):
    """Play one episode by hand. With a `seed`, the games come in a fixed order."""

    title = "Be the learner"
    introduction = "Guess a hidden sequence from its start. A mistake ends the trial."
    script = "game.js"
    table = {
        "oracle_prob": Control(
            "Oracle probability",
            ORACLE_PROBS,
            "Higher makes better advisers. Moving it starts a new game.",
        )
    }

    def __init__(self, oracle_prob: float = 1 / 3, seed: int | None = None) -> None:
        super().__init__()
        self._settings = InContext(oracle_prob=oracle_prob, seed=seed or 0)  # it checks them
        self._random, self._games = np.random.default_rng(seed), None
        self.set()

    def set(self, **changes: Any) -> None:
        """Deal new games, perhaps with another `oracle_prob`."""
        self._settings = self._settings.changed(**changes)
        self._begin(self._dealing())

    def _actions(self) -> dict[str, Any]:
        return super()._actions() | {"deal": self.set}

    def _dealing(self) -> Iterator[None]:
        yield
        self._games = deal(self._settings.oracle_prob, self._random.integers(2**31))

    def _values(self) -> dict[str, Any]:
        return self._settings.as_dict()

    def _state(self) -> dict[str, Any]:
        status = "Dealing games, which a trained agent plays first…" if self._busy else ""
        return {"figure": self._games, "status": status, "compiling": self._busy}


class LineageLab(Lab):
    """Step through the generations of an in-context `result`; by default, a shipped one."""

    title = "Inside a lineage"
    introduction = "Follow a symbol from the generation that found it to those that were told it."
    script = "lineage.js"

    def __init__(self, result: InContextResult | None = None) -> None:
        super().__init__()
        self._result = studies.agent("slots") if result is None else result
        env = lineage_of(self._result).env
        if not isinstance(env.task, MemorySequence) or not scene_of(env):
            raise SettingsError(
                "task must be the memory sequence, or a subclass of it. For any other, use "
                "memlab.record(result, lineage=True)"
            )
        whose = "the stored agent" if result is None else "your agent"
        self.table = {
            "sequence": menu("Sequence", range(1, 11), f"Each is a new lineage of {whose}."),
            "member": menu(
                "Member",
                range(1, min(self._result.settings.sizes) + 1),
                "By score in the last trial; 1 is the best.",
            ),
        }
        self._chosen, self._steps = {"sequence": 1, "member": 1}, None
        self.set()

    def set(self, **changes: Any) -> None:
        """Choose another `sequence` or `member`, as the menus do."""
        for name, value in changes.items():
            stops = self.table[OneOf(tuple(self.table)).check("a setting", name)].stops
            self._chosen[name] = Whole(1, stops[-1]).check(name, value)
        self._begin(self._recording())

    def _recording(self) -> Iterator[None]:
        yield
        record = record_lineage(self._result, self._chosen["sequence"] - 1)
        self._steps = steps_of(record, self._chosen["member"] - 1)

    def _values(self) -> dict[str, Any]:
        return self._chosen

    def _state(self) -> dict[str, Any]:
        status = "Running the generations…" if self._busy else ""
        return {"figure": self._steps, "status": status, "compiling": self._busy}
