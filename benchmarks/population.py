"""How the generations' time and memory grow with the population, and the culture lab's speed."""

from dataclasses import replace
from functools import partial

from benchmarks.timing import spread, timed
from memlab import studies
from memlab.registry import plan
from memlab.runs.in_progress import bytes_needed, compile_recipe
from memlab.widgets import CultureLab

# No position comes twice, since the lab remembers its answers.
MOVES = {
    "copy_noise": (0.3, 0.2, 0.1, 0.05),
    "change": (0.3, 0.1, 0.03, 0.01),
    "elders": (1, 2, 5, 8),
    "population": (4, 8, 16, 3),
}


def main() -> None:
    agent = studies.agent("elders-3")
    for population in (32, 64, 128, 256):
        recipe, inputs, *_ = plan(replace(agent.settings, population=population))
        program = compile_recipe(recipe, False).measure.lower(inputs, agent.weights).compile()
        seconds = [timed(partial(agent.measure, population=population))[0] for _ in range(5)]
        print(f"{population:>3} members: {spread(seconds)} s, {bytes_needed(program) / 1e6:.1f} MB")

    lab = CultureLab()

    def move(name: str, value: float) -> float:
        return timed(lambda: (lab.set(**{name: value}), lab.wait()))[0]

    move("copy_noise", 0.5)  # the first run compiles
    for name, values in MOVES.items():
        print(f"{name} to the finished figure: {spread([move(name, x) for x in values])} s")
    move("copy_noise", 0.01)
    move("population", 32)
    print(f"elders, once compiled: {spread([move('elders', n) for n in MOVES['elders']])} s")
