"""The studies of the world model, and the tuning of its PPO."""

from itertools import product

from designs.design import Design, tuning
from memlab import PPO, WorldModel
from memlab.settings import Learning

CORRIDORS = (3, 6, 12)
CARTPOLE = WorldModel(env="CartPole-v1")
GYMNASIUM_CARTPOLE = CARTPOLE.changed(library="gymnasium")
WORLD_MODEL: list[Learning] = [
    *(WorldModel(corridor=steps) for steps in CORRIDORS),
    WorldModel(kl_balance=0.5),
    CARTPOLE.changed(kl_balance=0.5),
    CARTPOLE,
    GYMNASIUM_CARTPOLE,
]


def _ppo(baseline: PPO) -> list[Learning]:
    grid = product((1e-3, 3e-3, 1e-2, 3e-2), (0.003, 0.03), (4, 16))
    return [baseline.changed(learning_rate=r, entropy=e, epochs=n) for r, e, n in grid]


GRID = [
    CARTPOLE.changed(entropy=entropy, discount=discount, target_every=every)
    for entropy, discount, every in product((0.001, 0.003, 0.01), (0.98, 0.995), (5, 20))
]
PPO_MAZE_GRID, PPO_CARTPOLE_GRID = _ppo(WorldModel().baseline), _ppo(CARTPOLE.baseline)

DESIGNS = {
    "world-model": Design(
        "Does a policy learned in imagination get further than PPO, with as many real steps?",
        dict.fromkeys(WORLD_MODEL, 5),
    ),
    "other-tuning": tuning([*GRID, *PPO_MAZE_GRID, *PPO_CARTPOLE_GRID], seeds=3),
}
OPENING = WorldModel(steps=6144, horizon=4)
AGENTS = {
    "world-model": WorldModel(),
    "world-model-cartpole": GYMNASIUM_CARTPOLE,
    "world-model-brief": OPENING,
}
