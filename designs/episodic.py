"""The studies of episodic memory."""

from itertools import product

from designs.design import Design, tuning
from memlab import Episodic
from memlab.settings import Learning

SWAP_PROBS = (0.02, 0.1, 0.3)
EPISODIC: list[Learning] = [*(Episodic(swap_prob=p) for p in SWAP_PROBS), Episodic(cue_prob=0)]
# Each of these runs tunes the agent and its baseline at once.
GRID = [Episodic(learning_rate=r, entropy=e) for r, e in product((3e-3, 1e-2, 3e-2), (0.03, 0.1))]

DESIGNS = {
    "episodic": Design(
        "Does a dictionary help on cued trials, and does the agent choose as a planner would?",
        dict.fromkeys(EPISODIC, 5),
    ),
    "other-tuning": tuning(GRID, seeds=2),
}
OPENING = Episodic(preset="brief", trials=40, episodes=256)
AGENTS = {"episodic-lab": Episodic(preset="lab"), "episodic-brief": OPENING}
