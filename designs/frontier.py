"""The studies of attention over candidates."""

from itertools import product

from designs.design import Design, tuning
from memlab import Frontier
from memlab.settings import Learning

LOOPS = (0, 0.2, 0.4, 0.8)
FRONTIER: list[Learning] = [
    *(Frontier(loops=share) for share in LOOPS),
    *(Frontier(counted=share) for share in (0, 1)),
]
# Each of these runs tunes the agent and its baseline at once.
GRID = [Frontier(learning_rate=r, entropy=e) for r, e in product((3e-3, 1e-2, 3e-2), (0.01, 0.03))]

DESIGNS = {
    "frontier": Design(
        "Does attention cover more of an unseen program than heuristics, or than a plain scorer?",
        dict.fromkeys(FRONTIER, 5),
    ),
    "other-tuning": tuning(GRID, seeds=2),
}
OPENING = Frontier(preset="brief", programs=256, episodes=64)
AGENTS = {"frontier-lab": Frontier(preset="lab"), "frontier-brief": OPENING}
