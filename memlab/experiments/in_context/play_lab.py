"""The lab in which the student is the learner."""

import threading
from dataclasses import replace
from functools import partial
from html import escape
from typing import Any

import ipywidgets as w
import jax
import numpy as np

from memlab import studies
from memlab.accumulation.baselines import ideal_scores
from memlab.accumulation.in_context import InContextLineage
from memlab.envs.observation import Observation
from memlab.envs.sequence import LETTERS
from memlab.experiments.in_context import InContext
from memlab.experiments.in_context.record import lineage_of
from memlab.labs import Lab, controls
from memlab.plots import panels, style
from memlab.plots.style import ShownFigure
from memlab.runs.results import Numbers

_AGENT_LIVES = 256
_live = jax.jit(InContextLineage.live, static_argnums=0)


class PlayLab(Lab):
    """Play one episode by hand. With a `seed`, the games come in a fixed order."""

    title = "Be the learner"

    def __init__(self, oracle_prob: float = 1 / 3, seed: int | None = None) -> None:
        super().__init__()
        InContext(oracle_prob=oracle_prob, seed=seed or 0)  # refuses values out of range
        self._agent = studies.agent("slots")
        self._lineage = replace(lineage_of(self._agent), members=_AGENT_LIVES)
        self._env, self._random = self._lineage.env, np.random.default_rng(seed)
        self._reset, self._step = jax.jit(self._env.reset_env), jax.jit(self._env.step_env)

        self._worker = self._new_worker(self._fail, partial(self._report, "Interrupted."))
        self._error: Exception | None = None

        self.oracle_prob = controls.slider("Oracle probability", step=0.01)
        self.oracle_prob.value = oracle_prob
        self.oracle_prob.observe(lambda _: self.new_game(), "value")
        self.notes = w.Checkbox(description="Keep notes for me", indent=False)
        self.notes.observe(lambda _: self._tell(), "value")
        self.symbols = [
            controls.button(LETTERS[x], partial(self.guess, x)) for x in range(self._env.symbols)
        ]
        self.board = w.HTML(layout={"min_height": "5em"})
        self.history, self.status = w.HTML(), w.HTML()
        self._arrange(
            f"Guess a hidden sequence of {self._env.length} symbols from its start. A mistake ends "
            f"the trial. You have {self._env.trials} trials, and the advisers fade as you go.",
            controls.explained(
                [
                    (
                        self.oracle_prob,
                        "Higher makes better advisers. Moving it starts a new game.",
                    ),
                    (self.notes, "An agent gets no notes: it has to remember."),
                ]
            ),
            self.board,
            controls.row(*self.symbols, controls.button("New game", self.new_game)),
            self.history,
            self.status,
            self.figure,
        )
        self.new_game()
        # Compile a step now, while the cell shows that it is running, and not at the first guess.
        self._step(np.zeros(2, np.uint32), self._state, 0, self._params)
        self.wait()

    @property
    def over(self) -> bool:
        return bool(self._state.trial == self._env.trials)

    @property
    def scores(self) -> list[int]:
        """Your score in each finished trial."""
        finished = self._guesses[: int(self._state.trial)]
        return [int(sum(self._state.sequence[: len(x)] == np.array(x))) for x in finished]

    @property
    def agent_scores(self) -> Any:
        """A trained agent's mean score in each trial of your game, or None until that is over."""
        self.wait()
        return self._agent_scores

    def wait(self, timeout: float | None = None) -> None:
        """Block until the agent has played and the figure is drawn, or raise their error."""
        self._worker.wait(timeout)
        if self._error:
            raise self._error

    def new_game(self) -> None:
        self._params = self._env.default_params.replace(oracle_prob=self.oracle_prob.value)
        self._seen, self._state = jax.device_get(self._reset(self._key(), self._params))
        self._guesses: list[list[int]] = [[] for _ in range(self._env.trials)]
        self._tell()
        self.figure.add_class("memlab-outdated")
        self._redraw()

    def guess(self, symbol: int) -> None:
        """0 is A, 1 is B and 2 is C."""
        if self.over:
            return
        self._guesses[self._state.trial].append(symbol)
        step = self._step(self._key(), self._state, symbol, self._params)
        self._seen, self._state, _, _, info = jax.device_get(step)
        self._tell()
        if info["trial_ended"]:
            self._redraw()

    def _key(self) -> Any:
        return self._random.integers(2**32, size=2, dtype=np.uint32)

    def _tell(self) -> None:
        seen, state = Observation.from_vector(self._seen, self._env.symbols), self._state
        last = "A new sequence."
        if seen.last_reward:
            verdict = "right (+1)" if seen.last_reward > 0 else "wrong (-1)"
            last = f"{LETTERS[seen.last_action.argmax()]} was {verdict}."
            last += " That trial is over." if seen.trial_ended else ""
        where = f"Trial {state.trial + 1} of {self._env.trials}, position {state.position + 1}."
        advice = "No adviser is visible."
        if seen.advice[-1]:
            guesses = seen.advice[:-1].reshape(self._env.advisers, -1).argmax(axis=1)
            advice = f"The advisers, best last, say <b>{' '.join(LETTERS[x] for x in guesses)}</b>."
        if self.over:
            where = f"Game over. Your scores: {', '.join(map(str, self.scores))}."
            accuracy = state.oracle_p + (1 - state.oracle_p) / self._env.symbols
            advice = (
                f"The sequence was {''.join(LETTERS[x] for x in state.sequence)}. The advisers "
                f"were right with chances {', '.join(f'{x:.0%}' for x in accuracy)}."
            )
        self.board.value = (
            f'<div role="status"><p>{last}</p><p><b>{where}</b></p><p>{advice}</p></div>'
        )
        for button in self.symbols:
            button.disabled = self.over
        self.history.value = "".join(
            f"<p>Trial {trial + 1}: {self._marked(guesses)}</p>"
            for trial, guesses in enumerate(self._guesses)
            if guesses and (self.notes.value or self.over)
        )

    def _marked(self, guesses: list[int]) -> str:
        pairs = zip(guesses, self._state.sequence, strict=False)
        return " ".join(LETTERS[x] + ("" if x == truth else " (wrong)") for x, truth in pairs)

    def _redraw(self) -> None:
        """Drawing and the agent's turn are slow, so the buttons do not wait for them."""
        agents_game = None
        if self.over:
            same = {"sequence": self._state.sequence, "fixed_oracles": self._state.oracle_p}
            agents_game = self._params.replace(**same), self._key()
        with self._lock:
            self._agent_scores: Any = None
            self._error = None
            self._report("A trained agent is playing the same game…" if self.over else "")
            self._worker.submit(partial(self._compare, self.scores, agents_game))

    def _compare(self, scores: list[int], agents_game: Any, cancelled: threading.Event) -> None:
        self._draw(scores, None, cancelled)
        if agents_game and not cancelled.is_set():
            _, lives = _live(self._lineage, self._agent.weights, *agents_game)
            self._draw(scores, np.asarray(lives.scores).mean(axis=-1), cancelled)

    def _draw(self, scores: list[int], agent_scores: Any, cancelled: threading.Event) -> None:
        words = f"Your scores so far, {scores}, beside the ideal learner's in each trial."
        image = self._as_html(_figure(self._agent.settings, scores, agent_scores), words)
        with self._lock:
            if cancelled.is_set():
                return
            self._agent_scores = agent_scores
            game = f"oracle probability {self._params.oracle_prob:.2g}, scores {scores}"
            self._show_figure(image, game)
            if agent_scores is not None:
                self._report("")

    def _fail(self, error: Exception) -> None:
        self._error = error
        self._report(f"Failed. {type(error).__name__}: {error}")

    def _report(self, status: str) -> None:
        self.status.value = f'<p aria-live="polite">{escape(status)}</p>'


def _figure(settings: InContext, yours: list[int], agent: Numbers | None) -> ShownFigure:
    """A person's scores, beside the ideal learner's and, once the game is over, an agent's."""
    figure, [ax] = style.new_figure(panel=(8.2, 2.8))
    ideal = ideal_scores(settings.symbols, settings.length, settings.trials)
    ax.bar_label(ax.bar(np.arange(len(yours)) + 1, yours, 0.5, color=style.SKY, label="You"))
    label = "Ideal learner with no advisers,\naveraged over all sequences"
    panels.by_count(ax, [ideal], color=style.INK, linestyle=":", marker=".", label=label)
    if agent is not None:
        label = "Trained agent, averaged over lives\nwith your sequence and advisers"
        panels.by_count(ax, [agent], color=style.RED, marker="o", label=label)
    style.counting_axis(ax, "Trial", settings.trials)
    ax.set(ylabel=style.SCORE, ylim=(0, max(6, 1.1 * ax.get_ylim()[1])))
    ax.locator_params(axis="y", integer=True)
    style.legend(ax, loc="upper left", bbox_to_anchor=(1, 1))
    return figure
