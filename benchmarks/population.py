"""How the generations' time and memory grow with the population."""

from dataclasses import replace
from functools import partial

from benchmarks.timing import spread, timed
from memlab import studies
from memlab.registry import plan
from memlab.runs.in_progress import bytes_needed, compile_recipe


def main() -> None:
    agent = studies.agent("elders-3")
    for population in (32, 64, 128, 256):
        recipe, inputs, *_ = plan(replace(agent.settings, population=population))
        program = compile_recipe(recipe, False).measure.lower(inputs, agent.weights).compile()
        seconds = [timed(partial(agent.measure, population=population))[0] for _ in range(5)]
        print(f"{population:>3} members: {spread(seconds)} s, {bytes_needed(program) / 1e6:.1f} MB")
