"""A recurrent state-space model: what it believes, what it predicts, and its loss."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax
from jax import Array
from jax.lax import stop_gradient
from jax.typing import ArrayLike

from memlab.agents.fast import dense, sigmoid
from memlab.agents.gru import gru_cell
from memlab.world_model.replay import Steps

OUTCOME_WEIGHT = 30


class Belief(NamedTuple):
    """The latent state."""

    recurrent: Array  # [..., size]: a summary of the past
    sample: Array  # [..., latents * classes]: a one-hot draw for each latent

    @property
    def features(self) -> Array:
        return jnp.concatenate(self, axis=-1)


def straight_through(logits: Array, noise: Array) -> Array:
    """A one-hot draw from softmax(logits), with the gradient of softmax(logits).

    `noise` is Gumbel noise: the largest of logits + noise is a draw from the softmax.
    """
    probabilities = jax.nn.softmax(logits)
    drawn = jax.nn.one_hot((logits + noise).argmax(axis=-1), logits.shape[-1])
    return drawn + (probabilities - stop_gradient(probabilities))


def kl(posterior: Array, prior: Array) -> Array:
    """KL(posterior ‖ prior), summed over the latents. Both are logits `[..., latents, classes]`."""
    log_q, log_p = jax.nn.log_softmax(posterior), jax.nn.log_softmax(prior)
    return (jnp.exp(log_q) * (log_q - log_p)).sum(axis=(-2, -1))


def balanced_kl(posterior: Array, prior: Array, balance: ArrayLike) -> Array:
    """The same value. The prior gets the share `balance` of the gradient."""
    moves_prior = kl(stop_gradient(posterior), prior)
    moves_posterior = kl(posterior, stop_gradient(prior))
    return balance * moves_prior + (1 - balance) * moves_posterior


class Head(nn.Module):
    """One hidden layer, and a linear output."""

    hidden: int
    outputs: int
    starts_at_zero: bool = False

    @nn.compact
    def __call__(self, x: Array) -> Array:
        start = nn.initializers.zeros if self.starts_at_zero else nn.initializers.lecun_normal()
        hidden = nn.LayerNorm()(dense(self.hidden, name="hidden")(x))
        return dense(self.outputs, kernel_init=start, name="output")(hidden * sigmoid(hidden))


class StateSpaceModel(nn.Module):
    observation_size: int
    actions: int
    size: int  # of the recurrent state, and of every hidden layer
    latents: int
    classes: int

    if TYPE_CHECKING:  # flax's own annotation cannot say what each method returns
        apply: ClassVar[Callable[..., Any]]

    def setup(self) -> None:
        # The keep gate starts mostly open, or a cue would fade before it could earn a gradient.
        bias = jnp.repeat(jnp.array([0.0, 2.0, 0.0]), self.size)
        self.from_input = dense(
            3 * self.size, bias_init=lambda *_: bias, kernel_init=nn.initializers.normal(0.3)
        )
        self.from_hidden = dense(3 * self.size, use_bias=False)
        self.prior = Head(self.size, self.latents * self.classes)
        self.posterior = Head(self.size, self.latents * self.classes)
        self.observation = Head(self.size, self.observation_size)
        self.reward = Head(self.size, 1, starts_at_zero=True)
        self.continuation = Head(self.size, 1)

    def blank(self, count: int) -> Belief:
        sample = jnp.zeros((count, self.latents * self.classes))
        return Belief(jnp.zeros((count, self.size)), sample)

    def noise(self, key: Array, *shape: int) -> Array:
        return jax.random.gumbel(key, (*shape, self.latents, self.classes))

    def observe(
        self, belief: Belief, action: Array, observation: Array, first: Array, noise: Array
    ) -> tuple[Belief, Array]:
        """The belief after `action` led to `observation`, and the posterior's logits.

        On an episode's `first` step, the old belief and the action belong to another episode.
        """
        recurrent = jnp.where(first[:, None], 0, self._advance(belief, action))
        logits = self._by_latent(self.posterior(jnp.concatenate([recurrent, observation], -1)))
        return self._draw(recurrent, logits, noise), logits

    def imagine(self, belief: Belief, action: Array, noise: Array) -> Belief:
        """The belief after `action`, with nothing observed: a draw from the prior."""
        recurrent = self._advance(belief, action)
        return self._draw(recurrent, self._by_latent(self.prior(recurrent)), noise)

    def predict(self, belief: Belief) -> tuple[Array, Array, Array]:
        """The observation, the reward on arriving, and the logit that the episode goes on."""
        x = belief.features
        return self.observation(x), self.reward(x)[..., 0], self.continuation(x)[..., 0]

    def follow(self, steps: Steps, key: Array) -> tuple[Belief, Array]:
        """Observe each of `steps`, `[time, sequences]`, starting from a blank belief."""

        def one_step(model: StateSpaceModel, belief: Belief, now: Any) -> tuple[Belief, Any]:
            belief, logits = model.observe(belief, *now)
            return belief, (belief, logits)

        scan = nn.scan(one_step, variable_broadcast="params", split_rngs={"params": False})
        inputs = steps.action, steps.observation, steps.first, self.noise(key, *steps.first.shape)
        return scan(self, self.blank(steps.first.shape[1]), inputs)[1]

    def __call__(
        self, steps: Steps, key: Array, kl_weight: ArrayLike, kl_balance: ArrayLike
    ) -> tuple[Array, tuple[Belief, dict[str, Array]]]:
        """The loss on replayed `steps`; and with it the beliefs, and the loss's terms."""
        beliefs, posterior = self.follow(steps, key)
        prior = self._by_latent(self.prior(beliefs.recurrent))
        observation, reward, goes_on = self.predict(beliefs)
        terms = {
            "observation_loss": 0.5 * jnp.square(observation - steps.observation).sum(-1).mean(),
            "reward_loss": 0.5 * jnp.square(reward - steps.reward).mean(),
            "continuation_loss": optax.sigmoid_binary_cross_entropy(goes_on, ~steps.ended).mean(),
            "kl": balanced_kl(posterior, prior, kl_balance).mean(),
        }
        # One number each, against a whole observation, so the outcome needs the extra weight.
        outcome = OUTCOME_WEIGHT * (terms["reward_loss"] + terms["continuation_loss"])
        return terms["observation_loss"] + outcome + kl_weight * terms["kl"], (beliefs, terms)

    def _advance(self, belief: Belief, action: Array) -> Array:
        inputs = jnp.concatenate([belief.sample, jax.nn.one_hot(action, self.actions)], axis=-1)
        hidden = belief.recurrent
        return gru_cell(hidden, self.from_input(inputs), self.from_hidden(hidden))

    def _by_latent(self, flat: Array) -> Array:
        return flat.reshape(*flat.shape[:-1], self.latents, self.classes)

    def _draw(self, recurrent: Array, logits: Array, noise: Array) -> Belief:
        return Belief(recurrent, straight_through(logits, noise).reshape(len(recurrent), -1))
