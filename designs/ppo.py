"""The comparison of memories on tasks that are not the memory sequence, and two shipped agents."""

from itertools import product

from designs.design import of_memories
from memlab import PPO
from memlab.experiments import COMPARED
from memlab.experiments.ppo.lab import CHAIN_RATES, ROLLOUTS, STEPS_PER_UPDATE

LENGTHS, BITS = (6, 12, 24, 48), (1, 2, 4, 8)
# Each memory's best rate on the pole, in the study memories-tuning.
POLE_RATES = {
    "gru": 0.03,
    "window": 0.03,
    "lstm": 0.01,
    "ssm": 0.03,
    "transformer": 0.01,
    "recall": 0.03,
    "none": 0.03,
}


def chain(memory: str, length: int = LENGTHS[0], rollout: int = ROLLOUTS[0], bits: int = 1) -> PPO:
    """A shorter rollout has more environments, so that an update has as many steps."""
    return PPO(
        preset="matched",
        memory=memory,
        env="MemoryChain-bsuite" if bits == 1 else f"MemoryChain-{bits}-bits",
        env_params={"memory_length": length},
        rollout=rollout,
        envs=STEPS_PER_UPDATE // rollout,
        learning_rate=CHAIN_RATES[memory],
        episodes=256,
    )


def pole(memory: str) -> PPO:
    env, rate = "CartPole-no-velocities", POLE_RATES[memory]
    return PPO(preset="matched", memory=memory, env=env, learning_rate=rate)


DESIGNS = of_memories(
    [
        *(chain(x, n, rollout) for x, rollout, n in product(COMPARED, ROLLOUTS, LENGTHS)),
        *(chain(x, bits=bits) for x, bits in product(COMPARED, BITS)),
        *map(pole, POLE_RATES),
    ],
    to_tune=[*(chain(x, length=24) for x in COMPARED), *map(pole, POLE_RATES)],
)
OPENING = PPO(
    preset="matched", env="MemoryChain-bsuite", env_params={"memory_length": 12}, episodes=256
)
AGENTS = {"cartpole": PPO(), "chain": OPENING}
