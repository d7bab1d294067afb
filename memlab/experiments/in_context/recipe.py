"""Train beside oracles, then run the generations."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from memlab.accumulation.fast import fastest
from memlab.accumulation.in_context import InContextLineage
from memlab.accumulation.succession import Succession
from memlab.agents.agent import Weights
from memlab.devices import map_over
from memlab.envs.tour import Tour
from memlab.experiments.in_context import InContext
from memlab.experiments.tasks import RecipeOnATask, in_context_env, make_conditions, make_succession
from memlab.runs.building import make_trainer
from memlab.runs.recipe import Inputs, Plan, make_inputs

_LIVES_AT_ONCE = 96
_SHARED_ROOM = 32
_CHEAP_POSITIONS = 4_000_000  # for slots, a few seconds: about what compiling takes


@dataclass(frozen=True)
class InContextRecipe(RecipeOnATask):
    generations: int
    sequences: int
    succession: Succession
    members: int
    changing: bool  # the task has a world of its own, which changes between generations

    @property
    def lineage(self) -> InContextLineage:
        return InContextLineage(self.trainer.env, self.trainer.agent, self.members, self.succession)

    def measure(self, inputs: Inputs, weights: Weights) -> dict[str, Array]:
        lineage, numbers = fastest(self.lineage), jnp.arange(self.generations)
        selection, conditions = inputs.extra["selection"], inputs.extra["conditions"]
        born = jax.vmap(conditions.born, (0, None))(numbers, self.members)

        def one_sequence(key: Array) -> tuple[Any, Array, Array, Array]:
            world, lives = lineage.generations(weights, key, self.generations, **inputs.extra)
            mean = lives.scores.sum(axis=-1) / born.sum(axis=-1, keepdims=True)
            finals = jnp.where(born, lives.scores[:, -1], -jnp.inf)
            return world, mean, finals, lives.action[numbers, -1, :, finals.argmax(axis=1)]

        # A last, smaller batch would be compiled separately.
        most = max(_LIVES_AT_ONCE // self.members, 1)
        at_once = max(n for n in range(1, most + 1) if self.sequences % n == 0)
        keys = jax.random.split(inputs.measuring_key, self.sequences)
        worlds, scores, by_member, best_actions = map_over(one_sequence, keys, at_once)
        choose = jax.vmap(lineage.choose, (None, 0, 0, None, None))
        if self.changing:
            in_turn = partial(lineage.worlds, count=self.generations, change=conditions.change)
            worlds = jax.vmap(in_turn, out_axes=1)(keys)
        particular = (self.references_in_turn if self.changing else self.references)(inputs, worlds)
        if isinstance(lineage.env.task, Tour):
            maps = worlds[:, 0] if self.changing else worlds[0]
            particular |= {"family_map": maps, "family_routes": best_actions[0]}
        return particular | {
            "best_score": by_member.max(axis=-1).mean(axis=0),
            "family_scores": jnp.where(born, by_member[0], jnp.nan),
            "family_elders": choose(keys[0], numbers, by_member[0], selection, conditions),
            "score_by_trial": scores.mean(axis=0),
            "standard_error": scores[..., -1].std(axis=0) / jnp.sqrt(max(self.sequences - 1, 1)),
        }


def _room(s: InContext) -> int:
    """Members to compile for. Where spare ones are cheap, small populations share one program."""
    positions = _SHARED_ROOM * s.sequences * s.generations * s.trials * s.length
    cheap = s.training.memory == "slots" and positions <= _CHEAP_POSITIONS
    return max(*s.sizes, _SHARED_ROOM if s.elders and cheap and not s.succession else 1)


def plan(settings: InContext) -> Plan:
    env = in_context_env(settings, settings.advisers)
    fixed = settings.fixed_oracles
    params = env.default_params.replace(
        visibility=settings.visibility,
        constant_visibility=settings.constant_visibility,
        oracle_prob=settings.oracle_prob,
        sort_oracles=settings.sort_oracles,
        fixed_oracles=None if fixed is None else np.array(fixed, np.float32),
        outdated=settings.outdated_oracles or None,
    )
    trainer = make_trainer(env, settings.training)
    members = _room(settings)
    succession = make_succession(settings, env, members)
    changing = settings.world_changes and not settings.on_the_sequence
    sizes = settings.generations, settings.sequences
    return Plan(
        InContextRecipe(trainer, *sizes, succession, members, changing),
        make_inputs(
            settings,
            params,
            visibility=settings.eval_visibility,
            selection=settings.selection,
            conditions=make_conditions(settings),
        ),
        settings.training.updates,
    )
