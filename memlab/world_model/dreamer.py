"""The agent: a model that learns from replay, and an actor and critic that learn in its dreams."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import distrax
import jax
import jax.numpy as jnp
import optax
from jax import Array
from jax.typing import ArrayLike

from memlab.agents.agent import Weights
from memlab.evaluation import Policy
from memlab.world_model.model import Belief, Head, StateSpaceModel
from memlab.world_model.replay import Steps


class Dream(NamedTuple):
    features: Array  # [horizon + 1, starts, n]: the first row is the replayed beliefs
    action: Array  # [horizon, starts]
    reward: Array  # [horizon, starts]: that each action earned
    goes_on: Array  # [horizon, starts]: the chance that the episode outlives each action


def dream(
    model: StateSpaceModel,
    weights: Weights,
    actor: Callable[[Array], Array],
    starts: Belief,
    key: Array,
    horizon: int,
) -> Dream:
    """Let `actor`, from features to logits, act for `horizon` steps from each of `starts`."""

    def step(belief: Belief, noise: tuple[Array, Array]) -> tuple[Belief, tuple[Belief, Array]]:
        action = (actor(belief.features) + noise[0]).argmax(axis=-1)
        belief = model.apply(weights, belief, action, noise[1], method="imagine")
        return belief, (belief, action)

    action_key, latent_key = jax.random.split(key)
    shape = horizon, len(starts.recurrent)
    noise = jax.random.gumbel(action_key, (*shape, model.actions)), model.noise(latent_key, *shape)
    beliefs, action = jax.lax.scan(step, starts, noise)[1]
    _, reward, goes_on = model.apply(weights, beliefs, method="predict")
    features = jnp.concatenate([starts.features[None], beliefs.features])
    return Dream(features, action, reward, jax.nn.sigmoid(goes_on))


def lambda_returns(reward: Array, discount: Array, next_value: Array, mix: ArrayLike) -> Array:
    """G_t = r_t + d_t ((1 - λ) v_{t+1} + λ G_{t+1}), where the G after the last step is its v.

    All are `[horizon, ...]`, and `mix` is λ. The discount d includes the chance of going on.
    """

    def step(later: Array, now: tuple[Array, Array, Array]) -> tuple[Array, Array]:
        reward, discount, next_value = now
        total = reward + discount * ((1 - mix) * next_value + mix * later)
        return total, total

    return jax.lax.scan(step, next_value[-1], (reward, discount, next_value), reverse=True)[1]


def reach(alive: Array, discount: Array) -> Array:
    """How much each imagined step counts: the discounted chance that the episode gets that far."""
    return jnp.cumprod(jnp.concatenate([alive[None], discount[:-1]]), axis=0)


Metrics = dict[str, Array]
TRAINED = ("model", "actor", "critic")
_LEAST_SPREAD = 0.03  # or a number that has hardly varied yet would be blown up


class DreamHyperparameters(NamedTuple):
    """The traced settings. `memlab.WorldModel` documents them."""

    learning_rate: ArrayLike
    actor_learning_rate: ArrayLike
    kl_weight: ArrayLike
    kl_balance: ArrayLike
    entropy: ArrayLike
    discount: ArrayLike
    return_lambda: ArrayLike
    target_every: ArrayLike


class Learner(NamedTuple):
    weights: dict[str, Weights]  # those in TRAINED, the "target" critic, and the "scale"
    optimiser_states: dict[str, optax.OptState]
    updates: Array


class Acting(NamedTuple):
    """What the agent carries from one real step to the next."""

    belief: Belief
    action: Array
    first: Array  # the coming observation opens an episode


def _optimiser(rate: ArrayLike) -> optax.GradientTransformation:
    return optax.chain(optax.clip_by_global_norm(100.0), optax.adam(rate, eps=1e-5))


def standardise(weights: dict[str, Weights], observation: Array) -> Array:
    """The model would ignore a small number that matters, such as a pole's angle."""
    return (observation - weights["scale"]["mean"]) / spread(weights)


def spread(weights: dict[str, Weights]) -> Array:
    scale = weights["scale"]
    return jnp.sqrt(jnp.maximum(scale["mean_square"] - scale["mean"] ** 2, _LEAST_SPREAD**2))


def _rescaled(scale: dict[str, Array], observations: Array, updates: Array) -> dict[str, Array]:
    """Running means over every batch so far. They settle, so the model's inputs do too."""
    batch = {"mean": observations.mean((0, 1)), "mean_square": jnp.mean(observations**2, (0, 1))}
    return optax.incremental_update(batch, scale, 1 / (updates + 1))


@dataclass(frozen=True)
class Dreamer:
    """Pure functions of the weights. Nothing here steps an environment."""

    model: StateSpaceModel
    horizon: int  # imagined steps from each start
    starts: int = 64  # replayed beliefs to dream from, in each update

    @property
    def actor(self) -> Any:
        return Head(self.model.size, self.model.actions, starts_at_zero=True)

    @property
    def critic(self) -> Any:
        return Head(self.model.size, 1, starts_at_zero=True)

    def init(self, key: Array, example: Steps) -> Learner:
        model_key, actor_key, critic_key = jax.random.split(key, 3)
        features, size = self.model.blank(1).features, self.model.observation_size
        weights = {
            "model": self.model.init(model_key, example, key, 1.0, 0.5),
            "actor": self.actor.init(actor_key, features),
            "critic": self.critic.init(critic_key, features),
            "scale": {"mean": jnp.zeros(size), "mean_square": jnp.ones(size)},
        }
        states = {name: _optimiser(0).init(weights[name]) for name in TRAINED}
        return Learner(weights | {"target": weights["critic"]}, states, jnp.int32(0))

    def start_acting(self, envs: int) -> Acting:
        return Acting(self.model.blank(envs), jnp.zeros(envs, int), jnp.ones(envs, bool))

    def act(self, weights: Weights, acting: Acting, observation: Array, key: Array) -> Acting:
        """Take in a real observation, and choose the next action."""
        latent_key, action_key = jax.random.split(key)
        seen, noise = (
            standardise(weights, observation),
            self.model.noise(latent_key, len(observation)),
        )
        belief, _ = self.model.apply(
            weights["model"],
            acting.belief,
            acting.action,
            seen,
            acting.first,
            noise,
            method="observe",
        )
        logits = self.actor.apply(weights["actor"], belief.features)
        return Acting(
            belief, jax.random.categorical(action_key, logits), jnp.zeros_like(acting.first)
        )

    def policy(self, weights: Weights) -> Policy:
        """The agent, as `memlab.evaluation.evaluate` takes it."""

        def act(acting: Acting, observations: Array, key: Array) -> tuple[Acting, Array]:
            acting = self.act(weights, acting, observations, key)
            return acting, acting.action

        return Policy(act, self.start_acting)

    def learn(
        self, learner: Learner, steps: Steps, key: Array, hyper: DreamHyperparameters
    ) -> tuple[Learner, Metrics]:
        """One gradient step for each of the model, the actor and the critic."""
        model_key, start_key, dream_key = jax.random.split(key, 3)
        weights, states = dict(learner.weights), dict(learner.optimiser_states)
        weights["scale"] = _rescaled(weights["scale"], steps.observation, learner.updates)
        steps = steps._replace(observation=standardise(weights, steps.observation))
        model_gradient, (beliefs, model_metrics) = jax.grad(self.model.apply, has_aux=True)(
            weights["model"], steps, model_key, hyper.kl_weight, hyper.kl_balance
        )

        chosen = jax.random.randint(start_key, (self.starts,), 0, steps.first.size)
        starts, ended = jax.tree.map(
            lambda x: x.reshape(-1, *x.shape[2:])[chosen], (beliefs, steps.ended)
        )
        own = {name: weights[name] for name in ("actor", "critic")}
        gradients, metrics = jax.grad(self.behaviour_loss, has_aux=True)(
            own, weights, starts, ~ended, dream_key, hyper
        )

        for name, gradient in (gradients | {"model": model_gradient}).items():
            rate = hyper.actor_learning_rate if name == "actor" else hyper.learning_rate
            change, states[name] = _optimiser(rate).update(gradient, states[name])
            weights[name] = optax.apply_updates(weights[name], change)
        updates = learner.updates + 1
        due = updates % hyper.target_every == 0
        weights["target"] = jax.tree.map(
            lambda new, old: jnp.where(due, new, old), weights["critic"], weights["target"]
        )
        return Learner(weights, states, updates), model_metrics | metrics

    def behaviour_loss(
        self,
        own: dict[str, Weights],
        fixed: dict[str, Weights],
        starts: Belief,
        alive: Array,
        key: Array,
        hyper: DreamHyperparameters,
    ) -> tuple[Array, Metrics]:
        """The actor's loss plus the critic's. Only `own` gets a gradient; the model gets none."""
        features, action, reward, goes_on = dream(
            self.model,
            fixed["model"],
            lambda features: self.actor.apply(fixed["actor"], features),
            starts,
            key,
            self.horizon,
        )
        discount = goes_on * hyper.discount
        target_value = self.critic.apply(fixed["target"], features)[..., 0]
        returns = lambda_returns(reward, discount, target_value[1:], hyper.return_lambda)
        weight = reach(alive, discount)

        policy = distrax.Categorical(logits=self.actor.apply(own["actor"], features[:-1]))
        # Scaling down large returns lets one entropy weight suit tasks that pay 1 and 100.
        advantage = (returns - target_value[:-1]) / jnp.maximum(returns.std(), 1)
        gain = policy.log_prob(action) * advantage + hyper.entropy * policy.entropy()
        value = self.critic.apply(own["critic"], features[:-1])[..., 0]
        value_loss = 0.5 * (weight * jnp.square(value - returns)).mean()
        metrics = {"value_loss": value_loss, "entropy": policy.entropy()[0].mean()}
        return value_loss - (weight * gain).mean(), metrics


class Course(NamedTuple):
    """What each action led to. Every field is `[steps, episodes, ...]`."""

    observation: Array
    reward: Array
    goes_on: Array


def foresee(
    dreamer: Dreamer, weights: Weights, opening: Array, actions: Array, key: Array
) -> Course:
    """What the model expects of `actions`, having seen only each episode's `opening`."""
    model, count = dreamer.model, len(opening)

    def step(belief: Belief, now: tuple[Array, Array]) -> tuple[Belief, Belief]:
        belief = model.apply(weights["model"], belief, *now, method="imagine")
        return belief, belief

    noise, blank = model.noise(key, 1 + len(actions), count), dreamer.start_acting(count)
    seen = blank.belief, blank.action, standardise(weights, opening), blank.first, noise[0]
    belief, _ = model.apply(weights["model"], *seen, method="observe")
    beliefs = jax.lax.scan(step, belief, (actions, noise[1:]))[1]
    observation, reward, goes_on = model.apply(weights["model"], beliefs, method="predict")
    observation = observation * spread(weights) + weights["scale"]["mean"]
    return Course(observation, reward, jax.nn.sigmoid(goes_on))
