"""A diagonal state-space layer, in the manner of S5. Its recurrence is linear."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from memlab.agents.fast import dense
from memlab.agents.memory import Memory


def resettable_scan(decay: Array, drive: Array, start: Array, first: Array) -> Array:
    """h_t = decay * h_{t-1} + drive_t for all t at once, with h_{t-1} = 0 on a `first` step.

    A step is a map h -> a h + b, and so are two steps in a row. A reset is a step with a = 0.
    """

    def then(earlier: tuple[Array, Array], later: tuple[Array, Array]) -> tuple[Array, Array]:
        (a1, b1), (a2, b2) = earlier, later
        return a2 * a1, a2 * b1 + b2

    a, b = jax.lax.associative_scan(then, (jnp.where(first[..., None], 0, decay), drive))
    return a * start + b


def _as_complex(numbers: Array) -> Array:
    return jax.lax.complex(*jnp.split(numbers, 2, axis=-1))


def _as_real(modes: Array) -> Array:
    return jnp.concatenate([modes.real, modes.imag], axis=-1)


class StateSpace(Memory):
    """The state is `size` / 2 complex *modes*. Each fades and turns at its own learned rate."""

    size: int
    unroll_is_tested = True

    @property
    def modes(self) -> int:
        return (self.size + 1) // 2

    def setup(self) -> None:
        self.embed, self.write, self.read = map(dense, (self.size, 2 * self.modes, self.size))
        self.log_fading = self.param("log_fading", lambda _: jnp.full(self.modes, jnp.log(0.5)))
        self.turning = self.param("turning", lambda _: jnp.pi * jnp.arange(self.modes))
        # The slowest modes turn least, and keep half of what they hold for over a hundred steps.
        self.log_interval = self.param(
            "log_interval", lambda _: jnp.linspace(jnp.log(0.01), jnp.log(0.3), self.modes)
        )

    def initial_state(self, envs: int) -> Array:
        return jnp.zeros((envs, 2 * self.modes))

    def step(self, state: Array, inputs: Array) -> tuple[Array, Array]:
        x = self.embed(inputs)
        decay, drive = self._discretise(x)
        state = _as_real(decay * _as_complex(state) + drive)
        return state, self._features(state, x)

    def unroll(self, state: Array, inputs: Array, first: Array) -> Array:
        x = self.embed(inputs)
        states = resettable_scan(*self._discretise(x), _as_complex(state), first)
        return self._features(_as_real(states), x)

    def _discretise(self, x: Array) -> tuple[Array, Array]:
        """The decay is that of dh/dt = rate * h over one interval."""
        rate = jax.lax.complex(-jnp.exp(self.log_fading), self.turning)
        decay = jnp.exp(rate * jnp.exp(self.log_interval))
        # This gives a mode the variance of its input. S5's own scale leaves a slow mode so faint
        # that a policy can settle before it finds the memory.
        scale = jnp.sqrt(-jnp.expm1(2 * rate.real * jnp.exp(self.log_interval)))
        return decay, scale * _as_complex(self.write(x))

    def _features(self, state: Array, x: Array) -> Array:
        return x + nn.gelu(self.read(jnp.concatenate([state, x], axis=-1)))
