"""Recurrent PPO: one trainer for every task and memory, as pure functions of one state."""

from dataclasses import InitVar, dataclass
from typing import Any, ClassVar, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax
from jax import Array
from jax.typing import ArrayLike

from memlab.agents.agent import Agent, Weights
from memlab.agents.memory import MemoryState
from memlab.envs import Environment
from memlab.envs.batch import units_of
from memlab.errors import SettingsError
from memlab.ppo import loss
from memlab.ppo.advantages import generalised_advantages
from memlab.ppo.replay_check import require_true_replay
from memlab.ppo.rollout import Players, Rollout, broken_by_env, collect, start_players

Metrics = dict[str, Array]


class Hyperparameters(NamedTuple):
    """The traced settings: change them, or `vmap` over them, without compiling again."""

    learning_rate: ArrayLike = 3e-3
    anneal_updates: ArrayLike = jnp.inf  # the rate falls linearly to zero over this many updates
    entropy: ArrayLike = 0.01  # weight of the entropy bonus
    clip: ArrayLike = 0.2  # for the policy ratio and for the value
    discount: ArrayLike = 0.99
    gae_lambda: ArrayLike = 0.95
    value_weight: ArrayLike = 0.5
    max_gradient_norm: ArrayLike = 0.5
    reward_scale: ArrayLike = 1.0  # for learning only: returns are reported unscaled

    def rate_after(self, updates: ArrayLike) -> Any:
        """The learning rate, once so many updates are done."""
        return self.learning_rate * jnp.maximum(1 - updates / self.anneal_updates, 0)


class TrainState(NamedTuple):
    weights: Weights
    optimiser_state: optax.OptState
    players: Players
    key: Array
    updates: Array  # done so far
    mean_return: Array  # in the latest rollout in which an episode ended; zero before that


@dataclass(frozen=True)
class Trainer:
    """The static settings: each of them changes a shape, so a new value compiles again.

    To change training, override `loss`, `optimiser` or `advantages`, and give your class as the
    setting `trainer`. Set `auxiliary_head` to a Flax module that reads the `features`, and its
    weights are trained too, as `weights["auxiliary_head"]`.
    """

    auxiliary_head: ClassVar[nn.Module | None] = None

    env: Environment = None  # these two have defaults only so that leaving them out gets our error
    agent: Agent = None  # type: ignore[assignment]
    envs: int = 16  # played side by side
    rollout: int = 32  # steps in each between two updates
    epochs: int = 4  # passes over a rollout
    minibatches: int = 2  # in a pass; must divide `envs`
    trial_params: InitVar[Any] = None  # to try the agent with, if the defaults will not do

    def __post_init__(self, trial_params: Any) -> None:
        if self.env is None or self.agent is None:
            name = type(self).__name__
            raise SettingsError(
                f"trainer must be a class, as in trainer={name} or partial({name}, ...), and not "
                f"{name}(). To make one yourself, give it env and agent"
            )
        self.agent.memory.check(self.env)
        if self.envs % self.minibatches:
            raise SettingsError(
                f"minibatches must divide envs, {self.envs}; got {self.minibatches}"
            )
        require_true_replay(self.env, trial_params, self.agent, self.rollout)

    def train(
        self, key: Array, params: Any, hyper: Hyperparameters, updates: int
    ) -> tuple[TrainState, Metrics]:
        """A whole run. Each metric has one value for each update."""
        start = self.init(key, params)
        return jax.lax.scan(
            lambda state, _: self.update(state, params, hyper), start, None, updates
        )

    def init(self, key: Array, params: Any) -> TrainState:
        """Fresh weights and fresh episodes."""
        key, weights_key, players_key = jax.random.split(key, 3)
        players = start_players(self.env, params, self.agent, players_key, self.envs)
        # Under vmap the keys take turns: batched orthogonal initialisers can hang on a CPU.
        initialise = jax.custom_batching.sequential_vmap(self.agent.init)
        weights = initialise(weights_key, players.memory, players.observation, players.first)
        weights = weights | units_of(self.env, params, players.observation)
        if self.auxiliary_head is not None:
            opening = players.memory, players.observation[None], players.first[None]
            features = self.agent.apply(weights, *opening, method="features")
            initialise = jax.custom_batching.sequential_vmap(self.auxiliary_head.init)
            weights["auxiliary_head"] = initialise(jax.random.fold_in(weights_key, 1), features)
        optimiser_state = self.optimiser(Hyperparameters(), 0).init(weights)
        return TrainState(weights, optimiser_state, players, key, jnp.int32(0), jnp.zeros(()))

    def update(
        self, state: TrainState, params: Any, hyper: Hyperparameters
    ) -> tuple[TrainState, Metrics]:
        """Collect one rollout and learn from it."""
        key, rollout_key, shuffle_key = jax.random.split(state.key, 3)
        players, rollout = collect(
            self.env, params, self.agent, state.weights, state.players, rollout_key, self.rollout
        )
        advantage = self.advantages(rollout, hyper)
        optimiser = self.optimiser(hyper, state.updates)

        def learn(learner: tuple[Weights, Any], chosen: Array) -> tuple[Any, Metrics]:
            weights, optimiser_state = learner
            # A minibatch is whole sequences, replayed from the memory that they began with.
            memory = jax.tree.map(lambda x: x[chosen], state.players.memory)
            sequences = jax.tree.map(lambda x: x[:, chosen], (rollout, advantage))
            gradient, metrics = jax.grad(self.loss, has_aux=True)(
                weights, memory, *sequences, hyper
            )
            change, optimiser_state = optimiser.update(gradient, optimiser_state, weights)
            units = {x: weights[x] for x in weights if x == "units"}  # no weight decay for these
            return (optax.apply_updates(weights, change) | units, optimiser_state), metrics

        order = jnp.argsort(jax.random.uniform(shuffle_key, (self.epochs, self.envs)))
        (weights, optimiser_state), metrics = jax.lax.scan(
            learn,
            (state.weights, state.optimiser_state),
            order.reshape(self.epochs * self.minibatches, -1),
        )

        episodes = rollout.last.sum()
        mean_return = jnp.where(
            episodes > 0, rollout.episode_return.sum() / jnp.maximum(episodes, 1), state.mean_return
        )
        metrics = jax.tree.map(jnp.mean, metrics) | {
            "mean_return": mean_return,
            "episodes": episodes,
            "explained_variance": loss.explained_variance(rollout.value, rollout.value + advantage),
            **broken_by_env(rollout, players, hyper.reward_scale),
        }
        state = TrainState(weights, optimiser_state, players, key, state.updates + 1, mean_return)
        return state, metrics

    def optimiser(self, hyper: Hyperparameters, updates: ArrayLike) -> optax.GradientTransformation:
        """The one for the next update, when so many `updates` are done. Its state carries over."""
        return optax.chain(
            optax.clip_by_global_norm(hyper.max_gradient_norm),
            optax.adam(hyper.rate_after(updates), eps=1e-5),
        )

    def features(self, weights: Weights, memory: MemoryState, rollout: Rollout) -> Array:
        """What the memory gives the actor and the critic at each step, `[time, envs, n]`."""
        given = memory, rollout.observation, rollout.first
        return self.agent.apply(weights, *given, method="features")

    def advantages(self, rollout: Rollout, hyper: Hyperparameters) -> Array:
        """One for each step of the rollout."""
        return generalised_advantages(
            rollout.reward * hyper.reward_scale,
            rollout.value,
            rollout.next_value,
            rollout.last,
            hyper.discount,
            hyper.gae_lambda,
        )

    def loss(
        self,
        weights: Weights,
        memory: MemoryState,
        rollout: Rollout,
        advantage: Array,
        hyper: Hyperparameters,
    ) -> tuple[Array, Metrics]:
        """policy loss + value weight * value loss - entropy weight * entropy, on one minibatch."""
        policy, value = self.agent.apply(
            weights, memory, rollout.observation, rollout.first, method="replay"
        )
        log_ratio = policy.log_prob(rollout.action) - rollout.log_prob
        ratio = jnp.exp(log_ratio)
        policy_loss = loss.policy_loss(ratio, loss.normalise(advantage), hyper.clip)
        value_loss = loss.value_loss(value, rollout.value, rollout.value + advantage, hyper.clip)
        entropy = policy.entropy().mean()
        total = policy_loss + hyper.value_weight * value_loss - hyper.entropy * entropy
        return total, {
            "policy_loss": policy_loss,
            "value_loss": value_loss,
            "entropy": entropy,
            "approximate_kl": loss.approximate_kl(log_ratio),
            "clip_fraction": loss.clip_fraction(ratio, hyper.clip),
        }
