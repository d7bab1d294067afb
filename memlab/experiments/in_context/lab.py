"""The labs for in-context accumulation: on each task, in other populations, and by hand."""

from collections.abc import Iterator
from functools import cache, lru_cache, partial
from types import EllipsisType
from typing import Any

import numpy as np

from memlab import registry, studies
from memlab.envs.sequence import MemorySequence
from memlab.envs.tour import route, walked
from memlab.errors import SettingsError
from memlab.experiments.in_context import InContext, InContextResult
from memlab.experiments.in_context.boards import deal, steps_of
from memlab.experiments.in_context.plots import every_trial, exact_baselines, family_tree
from memlab.experiments.in_context.record import lineage_of, record_lineage
from memlab.figures import Axis, Chart, Line
from memlab.labs import Lab
from memlab.labs.controls import SEED, Control, evenly, menu
from memlab.labs.runs import View, final_score
from memlab.labs.training import TrainingLab
from memlab.plots import charts
from memlab.plots.episodes import scene_of
from memlab.settings.allowed import OneOf, Whole

_LAST_TRIAL = "Each generation's last trial"
_ORACLE_PROBS = [1 / 3 if x == 0.33 else x for x in evenly(step=0.01)]
_SLIDERS = {
    "visibility": Control(
        "Visibility",
        evenly(),
        "How often the oracles are seen in a training episode's first trial.",
    ),
    "oracle_prob": Control(
        "Oracle probability",
        _ORACLE_PROBS,
        "The upper end of how often an oracle knows, and does not guess.",
    ),
    "eval_visibility": Control(
        "Visibility in the generations",
        evenly(),
        "How often the elders are seen. This needs no new training.",
        follows=True,
    ),
}
_NOISE = Control(
    "Copying noise",
    evenly(step=0.01),
    "The chance that an elder's guess is replaced by a random one.",
    follows=True,
)


def _training_and_generations(view: View) -> list[Chart]:
    return [
        view.metric("mean_return", "Training, beside oracles", labelled=False),
        view.generations(_LAST_TRIAL, *_baselines(view.settings)),
    ]


@lru_cache
def _baselines(s: InContext) -> list[Line]:
    exact, usual = exact_baselines(s, s.trials), (s.symbols, s.length, s.trials) == (3, 24, 4)
    if not (exact and usual and s.memory in ("slots", "gru")):
        return exact
    scores = _lone_learner(s.memory)[:, 3::4][:, : s.generations]
    label = f"RL² alone, untuned: {len(scores)} stored seeds, 95% band"
    return [*exact, charts.by_count(scores, label, "orange")]


@cache
def _lone_learner(memory: str) -> Any:
    return studies.load("baselines")[registry.kinds()["rl2"](memory=memory)].scores


class InContextLab(TrainingLab):
    """Sliders retrain the agent and run its generations. Arguments are those of `InContext`."""

    title = "In-context accumulation"
    introduction = "Release a slider: an agent trains beside oracles, and its generations follow."
    opening = InContext(preset="lab")
    draw, headline = _training_and_generations, final_score
    table = _SLIDERS | {
        "seed": SEED,
        "population": menu("Population", (1, 2, 3, 5, 8), "A new size compiles once."),
        "memory": menu("Memory", InContext.memories("quick"), "Any but slots takes half a minute."),
        "preset": menu(
            "Preset", InContext.preset_names(), "The book uses quick. Reference takes many minutes."
        ),
    }

    def _changed(self, settings: InContext, changes: dict[str, Any]) -> Any:
        # Not every preset has every memory, so the one that was not chosen gives way.
        def fits(memory: Any, preset: str) -> bool:
            rows = InContext.memories(preset)
            return memory is None or memory in rows or (memory != "slots" and "gru" in rows)

        on_the_sequence = changes.get("task", "sequence") == "sequence"
        wanted = changes.get("memory", None if on_the_sequence else "gru")
        kept = settings.given.get("memory")
        if not fits(wanted, settings.preset):
            changes = {"preset": "quick"} | changes
        elif isinstance(kept, str) and not fits(kept, changes.get("preset", settings.preset)):
            changes = {"memory": None} | changes
        return super()._changed(settings, changes)


def _in_a_world(view: View, detail: Any) -> list[Chart]:
    """Until there is something to measure, the detail's place shows the training."""
    training = view.metric("mean_return", "Training, beside oracles", labelled=False)
    return [detail(view.shown) if view.shown else training, view.generations(_LAST_TRIAL)]


def _trials(results: Any) -> Chart:
    chart = every_trial([one.score_by_trial for one in results], Axis("Score"))
    return chart._replace(title="Every trial", labelled=False)


def _routes(results: Any) -> Chart:
    world, routes = (results[0].measured[f"family_{x}"] for x in ("map", "routes"))
    if world.ndim == 3:  # the first route was on another map
        return route(world[-1], routes[-1])._replace(
            title=f"One lineage's last route: {walked(world[-1], routes[-1]):.2f}"
        )
    first, last = (walked(world, routes[n]) for n in (0, -1))
    title = f"One lineage's first route (wide, {first:.2f}) and last ({last:.2f})"
    return route(world, routes[-1], routes[0])._replace(title=title)


class GoalsLab(InContextLab):
    """Generations on Goal Sequence. Arguments are those of `InContext`."""

    title = "Goal Sequence"
    introduction = "The first two sliders train a new agent. The others run its generations again."
    opening = InContext(task="goals")
    draw = partial(_in_a_world, detail=_trials)
    table = _SLIDERS | {
        "copy_noise": _NOISE,
        "seed": SEED,
        "population": menu("Population", (1, 3, 8, 32), "A new size compiles once."),
    }


class TourLab(GoalsLab):
    """Generations on a tour, with the routes of one lineage. Arguments are those of `InContext`."""

    title = "Tours"
    opening = InContext(task="tour")
    draw = partial(_in_a_world, detail=_routes)


def _generations_and_family(view: View) -> list[Chart]:
    s = view.settings
    scores = view.generations(f"Mean of {s.sequences} lineages", *_baselines(s)[:1])
    empty = scores._replace(marks=[], title="One lineage")
    return [scores, family_tree(view.shown[0].family, scores.y) if view.shown else empty]


def _score_and_cost(results: Any) -> str:
    return f"{final_score(results)}. {results[0].cost}"


class CultureLab(TrainingLab):
    """Sliders run a stored agent's generations, with no training. Arguments are `InContext`'s."""

    title = "When generations win"
    introduction = "Sliders run a stored agent's generations again. Only a new seed has to train."
    opening = studies.agents()["elders-3"]
    draw, headline = _generations_and_family, _score_and_cost
    table = {
        "population": Control(
            "Population",
            (1, 2, 3, 4, 8, 16, 32, 64, 128, 256),
            "Members of a generation. Each size above 32 compiles once.",
        ),
        "elders": Control(
            "Elders",
            (1, 2, 3, 5, 8),
            "How many of the best are watched. Each number has its own agent, and compiles once.",
        ),
        "copy_noise": _NOISE,
        "change": Control(
            "Change",
            evenly(step=0.01),
            "The chance that a symbol is redrawn between two generations.",
            follows=True,
        ),
    }

    def _values(self) -> dict[str, Any]:
        s: Any = self.settings
        return s.as_dict() | {"population": max(s.sizes), "elders": s.advisers}

    def _changed(self, settings: InContext, changes: dict[str, Any]) -> Any:
        return super()._changed(settings.resized(**changes), changes)


class PlayLab(Lab):
    """Play one episode by hand. With a `seed`, the games come in a fixed order."""

    title = "Be the learner"
    introduction = "Guess a hidden sequence from its start. A mistake ends the trial."
    script = "game.js"
    table = {
        "oracle_prob": Control(
            "Oracle probability",
            _ORACLE_PROBS,
            "Higher makes better advisers. Moving it starts a new game.",
        )
    }

    def __init__(self, oracle_prob: float = 1 / 3, seed: int | None = None) -> None:
        super().__init__()
        self._settings = InContext(oracle_prob=oracle_prob, seed=seed or 0)  # it checks them
        self._random = np.random.default_rng(seed)
        self._games: Any = None
        self.set()

    def set(self, **changes: Any) -> None:
        """Deal new games, perhaps with another `oracle_prob`."""
        self._settings = self._settings.changed(**changes)
        self._begin(self._dealing())

    def _actions(self) -> dict[str, Any]:
        return super()._actions() | {"deal": self.set}

    def _dealing(self) -> Iterator[None]:
        yield
        self._games = deal(self._settings.oracle_prob, int(self._random.integers(2**31)))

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

    def __init__(self, result: InContextResult | EllipsisType = ...) -> None:
        super().__init__()
        if result is None:  # or an unfinished run would pass for the stored agent
            raise SettingsError("result must be a finished run; got None. For a lab's: lab.wait()")
        self._result = studies.agent("slots") if result is ... else result
        env = lineage_of(self._result).env
        if not isinstance(env.task, MemorySequence) or not scene_of(env):
            raise SettingsError(
                "task must be the memory sequence, or a subclass of it. For any other, use "
                "memlab.record(result, lineage=True)"
            )
        whose = "the stored agent" if result is ... else "your agent"
        self.table = {
            "sequence": menu("Sequence", range(1, 11), f"Each is a new lineage of {whose}."),
            "member": menu(
                "Member",
                range(1, min(self._result.settings.sizes) + 1),
                "By score in the last trial; 1 is the best.",
            ),
        }
        self._chosen = {"sequence": 1, "member": 1}
        self._steps: Any = None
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
