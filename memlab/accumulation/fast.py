"""A faster form of the generations, for slots on the memory sequence. Skip it on a first reading.

A learner that is still in its trial has been right so far. So all that it would see is known when
the trial starts, and every position can be played at once. The trial is then cut at its first
mistake. The random draws are those of the plain form, and a test checks that the lives are too.
"""

from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from memlab.accumulation.in_context import InContextLineage, Life, Members
from memlab.agents import Agent, Slots
from memlab.agents.agent import Weights
from memlab.agents.slots import SlotState, Walk
from memlab.envs import InContextSequence


def fastest(lineage: InContextLineage) -> InContextLineage:
    """A subclass may have other rules, and so keeps the plain form."""
    parts = type(lineage.env), type(lineage.agent), type(lineage.agent.memory)
    suits = parts == (InContextSequence, Agent, Slots) and not lineage.agent.trunk
    return AllPositionsAtOnce(**vars(lineage)) if suits else lineage


def _walk(agent: Any, memory: SlotState, observations: Array) -> tuple[Any, Walk]:
    features, walk = agent.memory.walk(memory, observations)
    return agent.decide(features)[0], walk


@dataclass(frozen=True)
class AllPositionsAtOnce(InContextLineage):
    """Its `Life` has no record of the memory, which would grow as the square of the length."""

    def _play_trial(
        self, weights: Weights, params: Any, members: Members, keys: Array
    ) -> tuple[Members, Life]:
        env = self.env
        positions, everyone = jnp.arange(env.length), jnp.arange(self.members)
        truth = members.env_state.sequence.T

        def step_at(position: Array, action: Array, key: Array, state: Any) -> tuple[Array, Any]:
            return env.step_env(key, state.replace(position=position), action, params)[:2]

        each_position = jax.vmap(jax.vmap(step_at, (None, 0, 0, 0)), (0, 0, 0, None))
        if_right, _ = each_position(positions[:-1], truth[:-1], keys[:-1, 1:], members.env_state)
        observations = jnp.concatenate([members.observation[None], if_right])
        policy, walk = self.agent.apply(weights, members.memory, observations, method=_walk)
        action = jax.vmap(lambda policy, key: policy.sample(seed=key))(policy, keys[:, 0])

        last = jnp.where(action == truth, env.length - 1, positions[:, None]).min(axis=0)
        playing = positions[:, None] <= last
        observation, env_state = jax.vmap(step_at)(
            last, action[last, everyone], keys[last, 1 + everyone], members.env_state
        )
        life = Life(playing, observations, None, policy.probs, action, playing & (action == truth))
        return Members(env_state, observation, walk.stopped_at(last)), life

    def _follow(self, weights: Weights, memory: SlotState, observations: Array) -> Any:
        return self.agent.apply(weights, memory, observations, method=_walk)[0]
